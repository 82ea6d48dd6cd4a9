import type { Span } from "../../json.generated";

/** A text up to this long is laid out as one piece, exactly as it was written. */
const SHORT = 4000;
const BLOCK = 700;

/**
 * Cuts a long text into blocks that the browser can lay out, or skip, one by one. A cut falls
 * before a sentence, after a line break where one comes soon enough.
 */
export function blocksOf(text: string, sentences: Span[]): Span[] {
  const cuts = [0];
  if (text.length > SHORT) {
    // Until the sentences are found, full stops have to do.
    const starts = sentences.length
      ? sentences.map(({ start }) => start)
      : Array.from(text.matchAll(/[.\n]\s+/g), (found) => found.index + found[0].length);
    for (const start of starts) {
      const length = start - (cuts.at(-1) ?? 0);
      if (length > (text[start - 1] === "\n" ? BLOCK : 2.5 * BLOCK)) cuts.push(start);
    }
  }
  return cuts.map((start, index) => ({ start, end: cuts[index + 1] ?? text.length }));
}
