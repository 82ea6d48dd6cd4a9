/**
 * The messages between the page and its workers. A worker has one request in flight at a time, and
 * beside it one piece of `work`.
 */

import type { Decided, Outcome } from "../../generated/ncdre_web.js";
import type { Definition, ErrorRecord, Explanation, Extraction } from "../json.generated";
import type { FileDocument, Layout, ModelInfo, Span } from "../json.generated";
import type { Adapter } from "./gpu";

export type { Decided, Outcome };

export interface Files {
  runtime: WebAssembly.Module;
  model: Uint8Array<ArrayBuffer>;
}

/** "auto" takes a real GPU once it has proved faster. "webgpu" takes any adapter at once. */
export type Preference = "auto" | "webgpu" | "cpu";

export type Backend = { kind: "webgpu"; software: boolean } | { kind: "cpu"; reason: string };

/** The reader holds the text and its scores. It shares the networks' work with the other two. */
export type Role = "reader" | "helper" | "gpu";

/** Work that the reader waits for. Each job is JSON, and they are numbered from `first`. */
export interface Jobs {
  first: number;
  jobs: string[];
  tokens: number;
}

export interface Results {
  results: Float32Array<ArrayBuffer>[];
  /** The reader gives this once, when it is time to try a GPU. */
  sample?: string;
}

export interface Progress {
  stage: "download" | "start" | "entities" | "relations";
  done: number;
  /** The total is zero while it is unknown. */
  total: number;
}

/** Two different entities by index, and the relation of interest if there is one. */
export interface Pair {
  head: number;
  tail: number;
  relation?: string;
}

/** The I-Decoder's attention over one passage. */
export interface Inside extends Layout {
  /** [layers][heads][nodes][nodes] */
  smMsa: Float32Array;
  /** [layers][heads][nodes][words], or empty in a model without C-MSA. */
  cMsa: Float32Array;
}

/** A question is about the document that the worker read last. */
export type Question =
  | { type: "explain"; pair: Pair }
  | { type: "whatIf"; pair: Pair; masked: Span[] }
  | { type: "figure"; pair: Pair; masked: Span[] }
  | { type: "lookInside"; pair: Pair };

/** A schema, and the decisions that give it further examples, with the latest last. */
export interface Lessons {
  definitions: Definition[];
  decided: Decided[];
}

export interface RescoreOptions {
  /** Whether a document that the worker has not kept is read again. */
  mayEncode: boolean;
  threshold: number;
}

/** These change nothing in the worker, and need no document. */
export type Lookup =
  | { type: "meaning"; name: string }
  | { type: "markDecisions"; documents: string[] }
  | { type: "readSchema"; text: string }
  | { type: "writeSchema"; lessons: Lessons };

export type Request =
  | { type: "start"; files: Files; role: Role }
  | { type: "race"; sample: string; cpuWorkers: number }
  | { type: "testDevice"; files: Files; adapter: Adapter | null }
  | { type: "extract"; input: string }
  | { type: "teach"; lessons: Lessons }
  | ({ type: "rescore"; inputs: string[] } & RescoreOptions)
  | Lookup
  | Question;

export type Message =
  | Request
  | { type: "work"; jobs: string[] }
  | { type: "result"; job: number; values: Float32Array };

export interface Answers {
  start: ModelInfo;
  /** From this many tokens, work is faster on the GPU. With null, none is. */
  race: { minTokens: number | null };
  testDevice: null;
  extract: Extraction;
  explain: Explanation;
  whatIf: Explanation;
  figure: { svg: string };
  lookInside: Inside | null;
  teach: Outcome[];
  /** Null stands for a document that the worker has not kept. */
  rescore: (FileDocument | ErrorRecord | null)[];
  meaning: { relation: string | undefined };
  markDecisions: Decided[][];
  readSchema: Definition[];
  writeSchema: { text: string };
}

export type Reply =
  /** A string is JSON, which is cheaper to parse once than to parse and then clone. */
  | { type: "answer"; answer: Answers[keyof Answers] | string }
  | { type: "progress"; progress: Progress }
  | ({ type: "jobs" } & Jobs)
  | ({ type: "results" } & Results)
  /** A line of the device test's report. */
  | { type: "line"; line: string }
  /** The request's input or model is at fault. The worker and its device are still sound. */
  | { type: "refusal"; message: string }
  /** A failure may come at any time. The worker is of no use afterwards. */
  | { type: "failure"; message: string };
