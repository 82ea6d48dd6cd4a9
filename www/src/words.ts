/** Steps through a text by words, as the engine splits them. */

import type { Span } from "./json.generated";

const segmenter = new Intl.Segmenter("en", { granularity: "word" });
let last = { text: "", segments: segmenter.segment("") };

/** Returns the word, punctuation mark or run of white space at `offset`. */
function pieceAt(text: string, offset: number): Span | null {
  if (last.text !== text) last = { text, segments: segmenter.segment(text) };
  const found = last.segments.containing(offset);
  if (!found) return null;
  const [start, end] = [found.index, found.index + found.segment.length];
  if (!/.['’]s$/.test(found.segment)) return { start, end };
  return offset < end - 2 ? { start, end: end - 2 } : { start: end - 2, end };
}

function isBlank(text: string, { start, end }: Span): boolean {
  return /^[\s\u0085]*$/.test(text.slice(start, end));
}

/** Returns the first word that ends after `offset`. */
export function wordAfter(text: string, offset: number): Span | null {
  let piece = pieceAt(text, offset);
  while (piece && isBlank(text, piece)) piece = pieceAt(text, piece.end);
  return piece;
}

/** Returns the last word that starts before `offset`. */
export function wordBefore(text: string, offset: number): Span | null {
  let piece = pieceAt(text, offset - 1);
  while (piece && isBlank(text, piece)) piece = pieceAt(text, piece.start - 1);
  return piece;
}

/** Widens `span` to the words that it touches. With `exact`, it only trims outer spaces. */
export function snap(text: string, span: Span, exact = false): Span | null {
  const [first, final] = [wordAfter(text, span.start), wordBefore(text, span.end)];
  if (!first || !final || first.start >= final.end) return null;
  if (!exact) return { start: first.start, end: final.end };
  return { start: Math.max(first.start, span.start), end: Math.min(final.end, span.end) };
}

export type Edge = "start" | "end";

/** Returns `span` with one edge moved by a word, or null if that would leave nothing. */
export function moveEdge(text: string, span: Span, edge: Edge, step: 1 | -1): Span | null {
  const { start, end } = span;
  let to: number | undefined;
  if (edge === "start") {
    const next = () => wordAfter(text, wordAfter(text, start)?.end ?? end);
    to = (step < 0 ? wordBefore(text, start) : next())?.start;
  } else {
    const previous = () => wordBefore(text, wordBefore(text, end)?.start ?? start);
    to = (step > 0 ? wordAfter(text, end) : previous())?.end;
  }
  const moved = { start, end, [edge]: to };
  return to !== undefined && moved.start < moved.end ? moved : null;
}
