/** The messages between the page and a worker that reads or writes files, once. */

import type { Relation } from "../document";
import type { FileDocument } from "../work/exchange";

export interface Labels {
  entity_types: string[];
  relations: Relation[];
}

export interface ReadOrder {
  type: "read";
  /** A path tells which `.txt` belongs to which `.ann`. */
  files: { path: string; blob: Blob }[];
  /** Reads only the files at these paths, in another encoding, without the records at these indices. */
  retry?: { encoding: string; files: Map<string, number[]> };
}

/** A file, or a record in one, that could not be read. */
export interface Failure {
  path: string;
  message: string;
}

export interface WriteOrder {
  type: "write";
  format: string;
  stem: string;
  labels: Labels;
  documents: FileDocument[];
}

export type Order = ReadOrder | WriteOrder;

export interface Results {
  read: {
    documents: FileDocument[];
    failures: Failure[];
    /** For each file with a failure, the indices of the records in it that were read. */
    readRecords: Map<string, number[]>;
  };
  write: { name: string; blob: Blob };
}

export type Report =
  | { type: "progress"; done: number; total: number }
  | { type: "result"; result: Results[keyof Results] }
  | { type: "failure"; message: string };

export type OnProgress = (done: number, total: number) => void;
