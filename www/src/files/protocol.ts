/** The messages between the page and a worker that reads or writes files, once. */

import type { FileDocument, Notice, Relation, Remedy } from "../json.generated";

export interface Labels {
  entity_types: string[];
  relations: Relation[];
}

export interface ReadRequest {
  type: "read";
  /** A path tells which `.txt` belongs to which `.ann`. */
  files: { path: string; blob: Blob }[];
  retry?: Retry;
}

/** A second reading of the files that failed, with another setting. */
export interface Retry {
  /** The path of each file to read, with the indices of the records to skip. */
  files: Map<string, number[]>;
  encoding?: string;
  /** The column or JSON field that holds the text. */
  textField?: string;
}

/** What a reader has to say about a file, or about a record in one. */
export interface FileMessage {
  path: string;
  message: string;
  remedy?: Remedy;
}

export interface WriteRequest {
  type: "write";
  format: string;
  stem: string;
  labels: Labels;
  /** Whether the HTML report also shows the facts that only restate another. */
  showAllFacts: boolean;
  documents: FileDocument[];
}

export interface GraphOptions {
  /** The text of an alias file. */
  aliases?: string;
  allEntities?: boolean;
  allFacts?: boolean;
  /** Whether the sources' offsets count code points, as in a file. */
  codePoints?: boolean;
}

export interface GraphRequest {
  type: "graph";
  format: string;
  options: GraphOptions;
  documents: FileDocument[];
}

export type FileRequest = ReadRequest | WriteRequest | GraphRequest;

export interface Results {
  read: {
    documents: FileDocument[];
    failures: FileMessage[];
    /** What the readers left out of those documents, or assumed about them. */
    notices: FileMessage[];
    /** For each file with a failure, the indices of the records in it that were read. */
    readRecords: Map<string, number[]>;
  };
  write: { name: string; blob: Blob; notices: Notice[] };
  graph: { name: string; blob: Blob };
}

export type FileReply =
  | { type: "progress"; done: number; total: number }
  | { type: "needs-readers" }
  | { type: "result"; result: Results[keyof Results] }
  | { type: "failure"; message: string };

/** The page's answer to `needs-readers`: their module, or why it did not load. */
export type Readers = WebAssembly.Module | string;

export type OnProgress = (done: number, total: number) => void;
