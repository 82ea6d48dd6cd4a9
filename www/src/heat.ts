import type { Clue, Span, Word } from "./json.generated";

export interface Heatmap {
  passage: Span;
  words: Word[];
  /** The words that the legend lists, heaviest first. */
  clues: Clue[];
  /** The weight that gets the full colour. */
  scaleEnd: number;
  withMentions: boolean;
}

/**
 * The scale ends at the heaviest word that is coloured. It never ends below an even share, which
 * would make noise look like a clue.
 */
export function heatmapOf(
  { passage, words, clues }: Pick<Heatmap, "passage" | "words" | "clues">,
  withMentions: boolean,
): Heatmap {
  const coloured = words.filter((word) => withMentions || !word.in_mention);
  const scaleEnd = coloured.reduce((most, word) => Math.max(most, word.weight), 1 / words.length);
  return { passage, words, clues, scaleEnd, withMentions };
}

/** Returns the strength of a word's colour, from 0 to 1 and linear in its weight. */
export function heat({ scaleEnd, withMentions }: Heatmap, word: Clue & Partial<Word>): number {
  return word.in_mention && !withMentions ? 0 : word.weight / scaleEnd;
}
