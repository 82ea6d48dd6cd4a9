import type { Span, Word } from "./document";

export interface Heatmap {
  passage: Span;
  words: Word[];
  /** The weight that gets the full colour. */
  scaleEnd: number;
  withMentions: boolean;
}

/** Returns the words outside mentions, heaviest first. Punctuation is no clue. */
export function clueWords(words: Word[]): Word[] {
  return words
    .filter((word) => !word.in_mention && /[\p{L}\p{N}]/u.test(word.text))
    .sort((a, b) => b.weight - a.weight);
}

/**
 * The scale ends at the heaviest word that is coloured. It never ends below an even share, which
 * would make noise look like a clue.
 */
export function heatmapOf(passage: Span, words: Word[], withMentions: boolean): Heatmap {
  const coloured = words.filter((word) => withMentions || !word.in_mention);
  const scaleEnd = coloured.reduce((most, word) => Math.max(most, word.weight), 1 / words.length);
  return { passage, words, scaleEnd, withMentions };
}

/** Returns the strength of a word's colour, from 0 to 1 and linear in its weight. */
export function heat({ scaleEnd, withMentions }: Heatmap, word: Word): number {
  return word.in_mention && !withMentions ? 0 : word.weight / scaleEnd;
}
