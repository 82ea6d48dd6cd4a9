import { strToU8, zipSync } from "fflate";
import { DocumentWriter } from "../../generated/ncdre_web.js";
import { messageOf } from "../errors";
import type { Notice } from "../json.generated";
import type { OnProgress, Results, WriteRequest } from "./protocol";

/** Returns one file, which is a zip archive if the format has several. */
export function write(request: WriteRequest, onProgress: OnProgress): Results["write"] {
  const { format, stem, labels, showAllFacts, documents } = request;
  const writer = new DocumentWriter(format, stem, JSON.stringify(labels));
  if (showAllFacts) writer.showAllFacts();
  for (const [index, document] of documents.entries()) {
    try {
      writer.add(JSON.stringify(document));
    } catch (cause) {
      throw new Error(`“${document.id}” cannot be written: ${messageOf(cause)}`, { cause });
    }
    if (index % 100 === 0) onProgress(index, documents.length);
  }
  const notices = JSON.parse(writer.notices()) as Notice[];
  return { ...bundle(writer.finish(), stem), notices };
}

/** Takes the engine's JSON list of files. If there are several, it zips them as `stem`. */
export function bundle(json: string, stem: string): { name: string; blob: Blob } {
  const files = JSON.parse(json) as { name: string; contents: string }[];
  const [only] = files;
  if (only && files.length === 1) return { name: only.name, blob: new Blob([only.contents]) };
  const zip = zipSync(Object.fromEntries(files.map((file) => [file.name, strToU8(file.contents)])));
  return { name: `${stem}.zip`, blob: new Blob([zip]) };
}
