import type { Span } from "../json.generated.ts";

/** The lowest score that the page keeps, so that the threshold moves with no second run. */
export const LOWEST_SCORE = 0.05;

export const EXTRACT_OPTIONS = JSON.stringify({
  threshold: LOWEST_SCORE,
  skipUnknownTypes: true,
  allRelations: true,
});

export interface Readable {
  text: string;
  sentences: Span[];
  /** Without entities, the model finds them. */
  entities?: { type: string; mentions: Span[] }[] | null;
}

/** Returns, as JSON, all that the engine's answer depends on. Equal documents give equal strings. */
export function inputOf({ text, sentences, entities }: Readable): string {
  const bare = ({ start, end }: Span): Span => ({ start, end });
  return JSON.stringify({
    text,
    sentences: sentences.map(bare),
    entities: entities?.map(({ type, mentions }) => ({ type, mentions: mentions.map(bare) })),
  });
}
