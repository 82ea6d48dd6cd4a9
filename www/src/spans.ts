import type { Span } from "./document";

export interface Piece<T> extends Span {
  /** The span that covers this piece, or null between spans. */
  owner: T | null;
}

/** Cuts `range` into pieces that cover it exactly. `spans` are in order and do not overlap. */
export function partition<T extends Span>(range: Span, spans: readonly T[]): Piece<T>[] {
  const pieces: Piece<T>[] = [];
  let at = range.start;
  const advance = (to: number, owner: T | null) => {
    const end = Math.min(to, range.end);
    if (end <= at) return;
    pieces.push({ start: at, end, owner });
    at = end;
  };
  for (let i = firstEndingAfter(at, spans); at < range.end; i++) {
    const span = spans[i];
    advance(span?.start ?? range.end, null);
    if (span) advance(span.end, span);
  }
  return pieces;
}

export function overlaps(a: Span, b: Span): boolean {
  return a.start < b.end && b.start < a.end;
}

/** By bisection, since a long text is partitioned once for each of its sentences. */
function firstEndingAfter(offset: number, spans: readonly Span[]): number {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((spans[middle]?.end ?? Infinity) > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}
