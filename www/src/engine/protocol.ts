/** The messages between the page and its worker. One request is in flight at a time. */

import type { Explanation, Extraction, ModelInfo, Pair, Quote, Span } from "../document";

export interface Files {
  runtime: WebAssembly.Module;
  model: Uint8Array<ArrayBuffer>;
}

/** "auto" passes over a software adapter, which is slower than the CPU path; "webgpu" takes it. */
export type Preference = "auto" | "webgpu" | "cpu";

export type Backend = { kind: "webgpu"; software: boolean } | { kind: "cpu"; reason: string };

export interface Progress {
  stage: "download" | "start" | "entities" | "relations";
  done: number;
  /** The total is zero while it is unknown. */
  total: number;
}

export type GraphNode =
  | ({ kind: "mention"; entity: number } & Quote)
  | ({ kind: "sentence"; sentence: number } & Span)
  | { kind: "document" };

/** The I-Decoder's attention over one passage. */
export interface Inside {
  passage: Span;
  words: (Quote & { in_mention: boolean })[];
  nodes: GraphNode[];
  layers: number;
  heads: number;
  /** The mask of each SM-MSA head. Edges are undirected, and self-loops are left out. */
  graphs: { name: string; edges: [number, number][] }[];
  /** [layers][heads][nodes][nodes] */
  smMsa: Float32Array;
  /** [layers][heads][nodes][words], or empty in a model without C-MSA. */
  cMsa: Float32Array;
}

/** A question is about the document that the worker read last. */
export type Question =
  | { type: "explain"; pair: Pair }
  | { type: "whatIf"; pair: Pair; masked: Span[] }
  | { type: "lookInside"; pair: Pair };

export type Request =
  | { type: "choose"; allowSoftware: boolean }
  | { type: "start"; files: Files; backend: Backend["kind"] }
  | { type: "extract"; input: string }
  | Question;

export interface Answers {
  choose: Backend;
  start: ModelInfo;
  extract: Extraction;
  explain: Explanation;
  whatIf: Explanation;
  lookInside: Inside | null;
}

export type Reply =
  /** A string is JSON, which is cheaper to parse once than to parse and then clone. */
  | { type: "answer"; answer: Answers[keyof Answers] | string }
  | { type: "progress"; progress: Progress }
  /** A failure may come at any time. The worker is of no use afterwards. */
  | { type: "failure"; message: string };
