import type { Span } from "./json.generated";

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

/** Searches by bisection, since a long text is partitioned once for each of its sentences. */
function firstEndingAfter(offset: number, spans: readonly Span[]): number {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((spans[middle]?.end ?? Infinity) > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function contains(outer: Span, inner: Span): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

export function sameSpan(a: Span, b: Span): boolean {
  return a.start === b.start && a.end === b.end;
}

/** Compares spans in text order, with a span before those inside it. */
export function outerFirst(a: Span, b: Span): number {
  return a.start - b.start || b.end - a.end;
}

export interface Nested<T> extends Span {
  owner: T;
  children: Nested<T>[];
}

/** Arranges spans that may overlap as trees. One that crosses another's end is cut in two there. */
export function nest<T extends Span>(range: Span, spans: readonly T[]): Nested<T>[] {
  const pieces = spans
    .filter((span) => overlaps(span, range))
    .map((owner) => ({
      start: Math.max(owner.start, range.start),
      end: Math.min(owner.end, range.end),
      owner,
    }));
  return nestPieces(pieces);
}

function nestPieces<T>(pieces: (Span & { owner: T })[]): Nested<T>[] {
  const trees: Nested<T>[] = [];
  let rest = pieces.toSorted(outerFirst);
  for (let outer = rest.shift(); outer; outer = rest.shift()) {
    const { end } = outer;
    const after = rest.findIndex((piece) => piece.start >= end);
    const inside = rest.splice(0, after < 0 ? rest.length : after);
    const tails = inside.filter((piece) => piece.end > end).map((p) => ({ ...p, start: end }));
    if (tails.length > 0) rest = [...tails, ...rest].sort(outerFirst);
    const clipped = inside.map((piece) => ({ ...piece, end: Math.min(piece.end, end) }));
    trees.push({ ...outer, children: nestPieces(clipped) });
  }
  return trees;
}
