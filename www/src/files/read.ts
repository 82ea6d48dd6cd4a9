/** Reads files and zip archives into documents. */

import { unzipSync } from "fflate";
import { DocumentReader, readBrat } from "../../generated/ncdre_web.js";
import { messageOf } from "../errors";
import type { FileDocument } from "../work/exchange";
import { isHidden } from "./paths";
import type { Failure, OnProgress, ReadOrder, Results } from "./protocol";

/** The page holds every document in memory. */
const MAX_BYTES = 200e6;
const MAX_DOCUMENTS = 20_000;

class OverLimit extends Error {
  constructor(limit: string) {
    super(`That is over the limit of ${limit}. Split it, or use the ncdre command.`);
  }
}

/** The configuration files that brat and Label Studio keep beside their documents. */
const CONFIGURATION = /\.conf$|\.config\.xml$/;

type FileRecord = { document: FileDocument } | { error: string };

/** A bad document is reported as a failure, and the rest are read. */
export async function read(order: ReadOrder, onProgress: OnProgress): Promise<Results["read"]> {
  const { retry } = order;
  const result: Results["read"] = { documents: [], failures: [], readRecords: new Map() };
  const { documents, failures } = result;
  // A retry does not report the archives that failed before.
  const files = await unpack(order.files, retry ? [] : failures);
  // A small gzipped file can hold any amount of text.
  let textLength = 0;
  for (const path of retry?.files.keys() ?? files.keys()) {
    const readBefore = new Set(retry?.files.get(path));
    const [readRecords, failuresBefore] = [[...readBefore], failures.length];
    let index = -1;
    for (const record of recordsOf(path, files, retry?.encoding)) {
      if (readBefore.has(++index)) continue;
      if ("error" in record) {
        failures.push({ path, message: record.error });
      } else if (record.document.text.trim() === "") {
        failures.push({ path, message: "a text is empty" });
      } else {
        readRecords.push(index);
        textLength += record.document.text.length;
        if (documents.push(record.document) % 100 === 0) onProgress(documents.length, 0);
      }
      if (textLength > MAX_BYTES) throw new OverLimit(`${MAX_BYTES / 1e6} MB`);
      if (documents.length + failures.length > MAX_DOCUMENTS) {
        throw new OverLimit(`${MAX_DOCUMENTS.toLocaleString("en")} documents`);
      }
    }
    if (failures.length > failuresBefore) result.readRecords.set(path, readRecords);
  }
  return result;
}

/** Yields the records of the file at `path`. brat's `.txt` has none, since its `.ann` reads it. */
function* recordsOf(
  path: string,
  files: Map<string, Uint8Array>,
  encoding: string | undefined,
): Generator<FileRecord> {
  const [name, bytes] = [path.slice(path.lastIndexOf("/") + 1), files.get(path)];
  if (!bytes || (name.endsWith(".txt") && files.has(path.replace(/txt$/, "ann")))) return;
  try {
    if (name.endsWith(".ann")) {
      const text = files.get(path.replace(/ann$/, "txt"));
      if (!text) throw new Error("open it together with its .txt file");
      const json = readBrat(name.slice(0, -".ann".length), text, bytes, encoding);
      yield { document: JSON.parse(json) as FileDocument };
      return;
    }
    const reader = new DocumentReader(name, bytes, encoding);
    for (let json = reader.next(); json !== undefined; json = reader.next()) {
      yield JSON.parse(json) as FileRecord;
    }
    reader.free();
  } catch (error) {
    yield { error: messageOf(error) };
  }
}

/** Returns each file's bytes by its path, with zip archives opened. */
async function unpack(
  given: ReadOrder["files"],
  failures: Failure[],
): Promise<Map<string, Uint8Array>> {
  const files = new Map<string, Uint8Array>();
  let total = 0;
  const admit = (path: string, size: number) => {
    if (path.endsWith("/") || isHidden(path) || CONFIGURATION.test(path)) return false;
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
      failures.push({ path, message: messageOf(error) });
    }
  }
  return files;
}
