import { unzipSync } from "fflate";
import { DocumentReader, readBrat } from "../../generated/ncdre_web.js";
import { messageOf } from "../errors";
import type { FileDocument } from "../work/exchange";
import type { OnProgress, ReadOrder, Results } from "./protocol";

/** The page holds every document in memory. */
const MAX_BYTES = 200e6;
const MAX_DOCUMENTS = 20_000;

class OverLimit extends Error {
  constructor(limit: string) {
    super(`That is over the limit of ${limit}. Split it, or use the ncdre command.`);
  }
}

/** What brat, Label Studio and file managers leave beside the documents. */
const NO_DOCUMENT = /\.conf$|\.config\.xml$|(^|\/)(\.[^/]*$|__MACOSX\/)/;

/** A bad document is an error in its turn, and the rest are read. */
export async function read(order: ReadOrder, onProgress: OnProgress): Promise<Results["read"]> {
  const documents: FileDocument[] = [];
  const errors: string[] = [];
  const files = await unpack(order.files, errors);
  // A small gzipped file can hold any amount of text.
  let textLength = 0;
  const add = (document: FileDocument) => {
    textLength += document.text.length;
    if (documents.push(document) % 100 === 0) onProgress(documents.length, 0);
  };
  const checkLimits = () => {
    if (textLength > MAX_BYTES) throw new OverLimit(`${MAX_BYTES / 1e6} MB`);
    if (documents.length + errors.length > MAX_DOCUMENTS)
      throw new OverLimit(`${MAX_DOCUMENTS.toLocaleString("en")} documents`);
  };
  for (const [path, bytes] of files) {
    const name = path.slice(path.lastIndexOf("/") + 1);
    try {
      if (name.endsWith(".ann")) {
        const text = files.get(path.replace(/ann$/, "txt"));
        if (!text) throw new Error("open it together with its .txt file");
        add(JSON.parse(readBrat(name.slice(0, -4), text, bytes, order.encoding)) as FileDocument);
      } else if (!name.endsWith(".txt") || !files.has(path.replace(/txt$/, "ann"))) {
        const reader = new DocumentReader(name, bytes, order.encoding);
        for (let json = reader.next(); json !== undefined; json = reader.next()) {
          const record = JSON.parse(json) as { document: FileDocument } | { error: string };
          if ("error" in record) errors.push(`${name}: ${record.error}`);
          else if (record.document.text.trim() === "") errors.push(`${name}: a text is empty`);
          else add(record.document);
          checkLimits();
        }
        reader.free();
      }
    } catch (error) {
      if (error instanceof OverLimit) throw error;
      errors.push(`${name}: ${messageOf(error)}`);
    }
    checkLimits();
  }
  return { documents, errors };
}

/** Each file's bytes by its path, with zip archives opened. */
async function unpack(
  given: ReadOrder["files"],
  errors: string[],
): Promise<Map<string, Uint8Array>> {
  const files = new Map<string, Uint8Array>();
  let total = 0;
  const admit = (path: string, size: number) => {
    if (path.endsWith("/") || NO_DOCUMENT.test(path)) return false;
    total += size;
    if (total > MAX_BYTES) throw new OverLimit(`${MAX_BYTES / 1e6} MB`);
    return true;
  };
  for (const { path, blob } of given.filter(({ path, blob }) => admit(path, blob.size))) {
    try {
      const bytes = new Uint8Array(await blob.arrayBuffer());
      if (!/\.zip$/i.test(path)) {
        files.set(files.has(path) ? `${files.size}/${path}` : path, bytes);
        continue;
      }
      const entries = unzipSync(bytes, { filter: (it) => admit(it.name, it.originalSize) });
      for (const [name, entry] of Object.entries(entries)) files.set(`${path}/${name}`, entry);
    } catch (error) {
      if (error instanceof OverLimit) throw error;
      errors.push(`${path}: ${messageOf(error)}`);
    }
  }
  return files;
}
