/** The messages between the page and a worker that reads or writes files, once. */

import type { FileDocument, Notice, Relation } from "../json.generated";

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

export type FileRequest = ReadRequest | WriteRequest;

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
}

export type FileReply =
  | { type: "progress"; done: number; total: number }
  | { type: "result"; result: Results[keyof Results] }
  | { type: "failure"; message: string };

export type OnProgress = (done: number, total: number) => void;
