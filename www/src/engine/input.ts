import type { Span } from "../document.ts";

/** The lowest score that the page keeps, so that the threshold moves with no second run. */
export const LOWEST_SCORE = 0.05;

export const EXTRACT_OPTIONS = JSON.stringify({ threshold: LOWEST_SCORE, skipUnknownTypes: true });

export interface Readable {
  text: string;
  sentences: Span[];
  /** Null if the model is to find them. */
  entities: { type: string; mentions: Span[] }[] | null;
}

/** All that the engine's answer depends on, as its JSON. Equal documents give equal strings. */
export function inputOf({ text, sentences, entities }: Readable): string {
  const bare = ({ start, end }: Span): Span => ({ start, end });
  return JSON.stringify({
    text,
    sentences: sentences.map(bare),
    entities: entities?.map(({ type, mentions }) => ({ type, mentions: mentions.map(bare) })),
  });
}
