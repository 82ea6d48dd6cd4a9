import type { Word } from "./document";

/** The words outside mentions, heaviest first. */
export function clueWords(words: Word[]): Word[] {
  return words.filter((word) => !word.in_mention).sort((a, b) => b.weight - a.weight);
}

/**
 * The weight that gets the full colour.
 *
 * Mentions often hold most of the attention and would leave every clue word pale, so the scale ends
 * at the heaviest clue word. It never ends below an even share, which would make noise look like a
 * clue.
 */
export function scaleEnd(words: Word[]): number {
  return Math.max(clueWords(words)[0]?.weight ?? 0, 1 / words.length);
}

/** From 0 to 1, linear in the weight up to `end`. */
export function heat(weight: number, end: number): number {
  return Math.min(1, weight / end);
}
