/** Reads files into documents. */

import { bratHasRelations, DocumentReader } from "../../generated/ncdre_web.js";
import { messageOf } from "../errors";
import type { ErrorRecord, FileDocument, Notice } from "../json.generated";
import { MAX_BYTES, MAX_DOCUMENTS, OverLimit } from "./limits";
import { openMedia } from "./media";
import type { FileMessage, OnProgress, ReadRequest, Results, Retry } from "./protocol";
import { unpack } from "./unpack";

type FileRecord = { document: FileDocument } | ErrorRecord;
type Reader = Pick<DocumentReader, "next" | "notices" | "free">;
/** Returns the reader of the file at `path`, or null if it holds no document of its own. */
type OpenReader = (path: string, isMedia: boolean) => Reader | Promise<Reader> | null;

/** A bad document is reported as a failure, and the rest are read. */
export async function read(request: ReadRequest, onProgress: OnProgress): Promise<Results["read"]> {
  const { retry } = request;
  const result: Results["read"] = {
    documents: [],
    failures: [],
    notices: [],
    readRecords: new Map(),
  };
  const { documents, failures, notices } = result;
  // A retry does not report the archives that failed before.
  const files = await unpack(request.files, retry ? [] : failures);
  const openReader = readersFor(files, retry);
  // A small gzipped file can hold any amount of text.
  let textLength = 0;
  for (const path of retry?.files.keys() ?? files.keys()) {
    const readBefore = new Set(retry?.files.get(path));
    const [readRecords, failuresBefore] = [[...readBefore], failures.length];
    let index = -1;
    for await (const record of recordsOf(path, openReader, notices)) {
      if (readBefore.has(++index)) continue;
      if ("error" in record) {
        failures.push({ path, message: record.error, remedy: record.remedy });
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

/** Yields the records of the file at `path`, and then adds its reader's notices to `notices`. */
async function* recordsOf(
  path: string,
  openReader: OpenReader,
  notices: FileMessage[],
  isMedia = false,
): AsyncGenerator<FileRecord> {
  try {
    const reader = await openReader(path, isMedia);
    if (!reader) return;
    for (let json = reader.next(); json !== undefined; json = reader.next()) {
      const record = JSON.parse(json) as FileRecord;
      const needsReaders = "error" in record && record.remedy === "readers";
      if (needsReaders) yield* recordsOf(path, openReader, notices, true);
      else yield record;
    }
    for (const { message } of JSON.parse(reader.notices()) as Notice[]) {
      notices.push({ path, message });
    }
    reader.free();
  } catch (error) {
    yield { error: messageOf(error), kind: "input" };
  }
}

/** A brat document is read at its `.ann` file, and all the brat files count as one corpus. */
function readersFor(files: Map<string, Uint8Array>, retry: Retry | undefined): OpenReader {
  const options = JSON.stringify({ textField: retry?.textField, qualifyIds: files.size > 1 });
  const hasBratRelations = [...files].some(
    ([path, bytes]) => path.endsWith(".ann") && bratHasRelations(new TextDecoder().decode(bytes)),
  );
  return (path, isMedia) => {
    const [name, bytes] = [path.slice(path.lastIndexOf("/") + 1), files.get(path)];
    if (!bytes || (name.endsWith(".txt") && files.has(path.replace(/txt$/, "ann")))) return null;
    if (isMedia) return openMedia(name, bytes, retry?.encoding, options);
    if (!name.endsWith(".ann")) return new DocumentReader(name, bytes, retry?.encoding, options);
    const text = files.get(path.replace(/ann$/, "txt"));
    if (!text) throw new Error("open it together with its .txt file");
    const id = name.slice(0, -".ann".length);
    return DocumentReader.brat(id, text, bytes, retry?.encoding, hasBratRelations);
  };
}
