/** The messages between the page and its worker. One request is in flight at a time. */

import type { Explanation, Extraction, ModelInfo, Pair } from "../document";

export interface Files {
  runtime: Uint8Array<ArrayBuffer>;
  model: Uint8Array<ArrayBuffer>;
}

/** "auto" passes over a software adapter, which is slower than the CPU path; "webgpu" takes it. */
export type Preference = "auto" | "webgpu" | "cpu";

export type Backend = { kind: "webgpu"; software: boolean } | { kind: "cpu"; reason: string };

export interface Progress {
  stage: "download" | "start" | "entities" | "relations";
  done: number;
  /** Zero if unknown. */
  total: number;
}

export type Request =
  | { type: "choose"; allowSoftware: boolean }
  | { type: "start"; files: Files; backend: Backend["kind"] }
  | { type: "extract"; text: string }
  | { type: "explain"; pair: Pair };

export interface Answers {
  choose: Backend;
  start: ModelInfo;
  extract: Extraction;
  explain: Explanation;
}

export type Reply =
  | { type: "answer"; answer: Answers[keyof Answers] }
  | { type: "progress"; progress: Progress }
  /** May come at any time. The worker is of no use afterwards. */
  | { type: "failure"; message: string };
