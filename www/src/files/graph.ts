import { GraphBuilder } from "../../generated/ncdre_web.js";
import { messageOf } from "../errors";
import type { GraphRequest, OnProgress, Results } from "./protocol";
import { bundle } from "./write";

/** Returns one file, which is a zip archive if the format has several. */
export function writeGraph(request: GraphRequest, onProgress: OnProgress): Results["graph"] {
  const { format, options, documents } = request;
  const builder = new GraphBuilder(JSON.stringify(options));
  for (const [index, document] of documents.entries()) {
    try {
      builder.add(JSON.stringify(document));
    } catch (cause) {
      throw new Error(`“${document.id}” cannot be merged: ${messageOf(cause)}`, { cause });
    }
    if (index % 100 === 0) onProgress(index, documents.length);
  }
  return bundle(builder.finish(format), `graph-${format}`);
}
