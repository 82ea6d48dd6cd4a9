/** The JSON that the engine answers with. */

/** Offsets in UTF-16 units, as `String.slice` counts them. The end is exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** A span with the text that it covers. */
export interface Quote extends Span {
  text: string;
}

export interface Entity {
  name: string;
  type: string;
  mentions: Quote[];
}

export interface Score {
  /** A Wikidata property, such as "P19". */
  relation: string;
  label: string;
  score: number;
}

/** A score estimates the chance that a fact is right. Facts above this one are reported. */
export const THRESHOLD = 0.5;

/** Two different entities by index, and the relation of interest if there is one. */
export interface Pair {
  head: number;
  tail: number;
  relation?: string;
}

export interface Fact extends Score {
  /** Indices into `entities`. */
  head: number;
  tail: number;
  /** The part of the text that the fact was read from. */
  passage: Span;
  /** Indices into `sentences`. */
  evidence: number[];
  /** The five heaviest words outside mentions, with their shares of the pair's attention. */
  clues: (Quote & { weight: number })[];
}

export interface Extraction {
  text: string;
  sentences: Span[];
  entities: Entity[];
  /** Highest score first. */
  relations: Fact[];
  /** For each of `relations`, the indices of the facts that already say what it says. */
  restatements?: number[][];
  /** Set if most of the text is clearly not English, which is all that the model reads. */
  language?: string;
}

export interface Word extends Quote {
  weight: number;
  in_mention: boolean;
}

export interface Explanation {
  /** Null, with empty lists, if the two entities share no passage. */
  passage: Span | null;
  /** Every relation, highest score first. Empty if the model does not score these two types. */
  scores: Score[];
  /** Sentence indices. */
  evidence: number[];
  /** Every word of the passage, in order. The weights sum to 1. */
  words: Word[];
}

export interface ModelInfo {
  name: string;
  parameters: number;
  entity_types: string[];
  relations: Relation[];
  /** The head and tail types that it scores, or null for all. */
  type_pairs: [string, string][] | null;
}

export interface Relation {
  id: string;
  label: string;
}
