/** What the person is looking at in the open document. */

import { batch, computed, effect, signal } from "@preact/signals";
import type { Span } from "../document";
import type { LinkedPair } from "../link";
import { overlaps, sameSpan } from "../spans";
import { entitiesInTextOrder, facts, relationFilter, search } from "./facts";
import { dependOn } from "./signals";
import { currentKey, entities, entityByKey } from "./workspace";

/** Entity keys, and the relation of interest if there is one. */
export interface KeyedPair {
  head: string;
  tail: string;
  relation?: string;
}

/** Some words, or with `entity` one of its mentions. */
export interface Cursor extends Span {
  entity?: string;
}

export type Tab = "facts" | "graph" | "pairs" | "scores" | "inside" | "gold";

export const tab = signal<Tab>("facts");
const chosenPair = signal<KeyedPair | null>(null);
/** A link's pair, whose entities the model may not have found yet. */
export const linkedPair = signal<LinkedPair | null>(null);
const placedCursor = signal<Cursor | null>(null);
/** The first of two entities that are picked to make a pair. */
export const anchor = signal<string | null>(null);
/** The entity under the pointer, in any view. */
export const pointed = signal<string | null>(null);
export const masked = signal<Span[]>([]);
/** Whether a click on a word masks it. */
export const masking = signal(false);
/** Where the text should scroll: to a span, or to the pair's evidence once that is known. */
export const reveal = signal<Span | "pair" | null>("pair");

const wantedPair = computed<KeyedPair | null>(() => {
  const exists = (key: string) => entityByKey.value.has(key);
  const chosen = chosenPair.value ?? pairAt(linkedPair.value);
  if (chosen && exists(chosen.head) && exists(chosen.tail)) return chosen;
  const [head, tail] = entitiesInTextOrder.value;
  return facts.value[0] ?? (head && tail ? { head: head.key, tail: tail.key } : null);
});

export const pairFacts = computed(() => {
  const wanted = wantedPair.value;
  return facts.value.filter(({ head, tail }) => head === wanted?.head && tail === wanted.tail);
});

/** The fact that a decision would be about. */
export const fact = computed(() => {
  const relation = wantedPair.value?.relation;
  return pairFacts.value.find((it) => relation === undefined || it.relation === relation) ?? null;
});

export const pair = computed<KeyedPair | null>(() => {
  if (!wantedPair.value) return null;
  const { head, tail, relation = fact.value?.relation } = wantedPair.value;
  return { head, tail, relation };
});

/** A mention that an undo took away is only words again. */
export const cursor = computed<Cursor | null>(() => {
  const placed = placedCursor.value;
  if (placed?.entity === undefined) return placed;
  const stands = entityByKey.value.get(placed.entity)?.mentions.some((it) => sameSpan(it, placed));
  return stands ? placed : { start: placed.start, end: placed.end };
});

function pairAt(linked: LinkedPair | null): KeyedPair | null {
  if (!linked) return null;
  const [head, tail] = [linked.head, linked.tail].map((span) => {
    const having = (test: typeof sameSpan) =>
      entities.value.find(({ mentions }) => mentions.some((mention) => test(mention, span)));
    return (having(sameSpan) ?? having(overlaps))?.key;
  });
  return head && tail ? { head, tail, relation: linked.relation } : null;
}

export function choosePair({ head, tail, relation }: KeyedPair, scroll = true): void {
  batch(() => {
    chosenPair.value = { head, tail, relation };
    anchor.value = null;
    reveal.value = scroll ? "pair" : null;
  });
}

/** The first entity picked is the head, and the second the tail. */
export function pickEntity(key: string): void {
  const head = anchor.value;
  if (head !== null && head !== key && entityByKey.value.has(head)) {
    choosePair({ head, tail: key }, false);
  } else {
    anchor.value = key;
  }
}

export function placeCursor(at: Cursor | null): void {
  placedCursor.value = at && { start: at.start, end: at.end, entity: at.entity };
}

export function dropSelection(): void {
  batch(() => {
    placedCursor.value = anchor.value = null;
  });
}

export function toggleMask({ start, end }: Span): void {
  const others = masked.value.filter((span) => !overlaps(span, { start, end }));
  masked.value = others.length < masked.value.length ? others : [...others, { start, end }];
}

// None of this means anything in another document.
effect(() => {
  dependOn(currentKey);
  chosenPair.value = linkedPair.value = placedCursor.value = anchor.value = pointed.value = null;
  masked.value = [];
  search.value = relationFilter.value = "";
  reveal.value = "pair";
});
