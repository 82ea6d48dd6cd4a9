/** What the person is looking at in the open document. */

import { batch, computed, effect, signal } from "@preact/signals";
import type { Span } from "../document";
import type { LinkedPair } from "../link";
import { overlaps, sameSpan } from "../spans";
import { entityAt, type EntityPair, type Triple } from "../work/doc";
import { entitiesInTextOrder, facts, relationFilter, search } from "./facts";
import { dependOn } from "./signals";
import { currentKey, entities, entityByKey } from "./workspace";

/** Two entities, and the relation of interest if there is one. */
export interface KeyedPair extends EntityPair {
  relation?: string;
}

/** The selected words. If they are a mention, `entity` is its entity's key. */
export interface Cursor extends Span {
  entity?: string;
}

export type Tab = "facts" | "graph" | "pairs" | "scores" | "inside" | "gold";

export const tab = signal<Tab>("facts");
const chosenPair = signal<KeyedPair | null>(null);
/** The fact from which the next step through the list starts. */
export const listPosition = signal<Triple | null>(null);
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

/** Whether an entity of the chosen pair has been merged away or deleted. */
const isChoiceLost = computed(() => {
  const chosen = chosenPair.value;
  return chosen !== null && ![chosen.head, chosen.tail].every((key) => entityByKey.value.has(key));
});

const wantedPair = computed<KeyedPair | null>(() => {
  const chosen = chosenPair.value ?? pairAt(linkedPair.value);
  if (chosen && !isChoiceLost.value) return chosen;
  if (!chosen && facts.value[0]) return facts.value[0];
  const [head, tail] = entitiesInTextOrder.value;
  return head && tail ? { head: head.key, tail: tail.key } : null;
});

export const pairFacts = computed(() => {
  const wanted = wantedPair.value;
  return facts.value.filter(({ head, tail }) => head === wanted?.head && tail === wanted.tail);
});

/** The fact that a decision would be about. No other fact takes the place of one that is lost. */
export const fact = computed(() => {
  if (isChoiceLost.value) return null;
  const relation = wantedPair.value?.relation;
  return pairFacts.value.find((it) => relation === undefined || it.relation === relation) ?? null;
});

export const pair = computed<KeyedPair | null>(() => {
  if (!wantedPair.value) return null;
  const { head, tail, relation = fact.value?.relation } = wantedPair.value;
  return { head, tail, relation };
});

/** Whether the cursor was put on a mention as such, and not on words that happen to be one. */
export const isMentionPicked = computed(() => {
  const placed = placedCursor.value;
  const entity = entityByKey.value.get(placed?.entity ?? "");
  return placed !== null && entity !== undefined && entityAt([entity], placed) !== undefined;
});

/** Words that are exactly a mention are that mention, however they were selected. */
export const cursor = computed<Cursor | null>(() => {
  const placed = placedCursor.value;
  if (!placed || isMentionPicked.value) return placed;
  return { start: placed.start, end: placed.end, entity: entityAt(entities.value, placed)?.key };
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
    holdChoice();
    anchor.value = null;
    reveal.value = scroll ? "pair" : null;
    listPosition.value =
      relation === undefined ? (fact.value ?? listPosition.value) : { head, tail, relation };
  });
}

/** Keeps the choice on the fact that is shown now, which a rerun might otherwise rank below another. */
export function holdChoice(): void {
  if (!fact.value) return;
  const { head, tail, relation } = fact.value;
  chosenPair.value = { head, tail, relation };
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
  listPosition.value = null;
  masked.value = [];
  search.value = relationFilter.value = "";
  reveal.value = "pair";
});
