/** What the person is looking at in the open document. */

import { batch, computed, effect, signal } from "@preact/signals";
import { THRESHOLD } from "../scores";
import type { Span } from "../json.generated";
import { overlaps } from "../spans";
import { entityAt, tripleKey, type EntityPair, type Triple } from "../work/doc";
import { entitiesInTextOrder, facts, heldKey, relationFilter, search } from "./facts";
import { threshold, visibleFacts } from "./facts";
import { linkedPair } from "./linked-pair";
import { definedNames, sought, soughtId } from "./schema";
import { dependOn } from "./signals";
import { isWorkbenchOpen } from "./workbench";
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
  const chosen = chosenPair.value ?? linkedPair.value;
  if (chosen && !isChoiceLost.value) return chosen;
  if (!chosen && visibleFacts.value[0]) return visibleFacts.value[0];
  const [head, tail] = entitiesInTextOrder.value;
  return head && tail ? { head: head.key, tail: tail.key, relation: sought.value?.id } : null;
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

/** Chooses an entity's first fact, or its next if one of them is chosen already. */
function chooseNextFactOf(key: string): void {
  const own = visibleFacts.value.filter(({ head, tail }) => head === key || tail === key);
  const chosen = fact.value && tripleKey(fact.value);
  const next = own[(own.findIndex((it) => tripleKey(it) === chosen) + 1) % own.length];
  if (next) choosePair(next, false);
}

/**
 * In the workbench, the first entity picked is the head, and the second the tail. Outside it,
 * picking an entity steps through its facts.
 */
export function pickEntity(key: string): void {
  const head = anchor.value;
  if (!isWorkbenchOpen.value) {
    chooseNextFactOf(key);
  } else if (head !== null && head !== key && entityByKey.value.has(head)) {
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

// The selection, the masks and the filters belong to one document.
effect(() => {
  dependOn(currentKey);
  chosenPair.value = placedCursor.value = anchor.value = pointed.value = null;
  listPosition.value = null;
  masked.value = [];
  search.value = relationFilter.value = "";
  reveal.value = "pair";
});

// Asking for a relation shows its first fact.
effect(() => {
  dependOn(soughtId);
  chosenPair.value = listPosition.value = null;
  search.value = relationFilter.value = "";
  reveal.value = "pair";
});

effect(() => {
  const chosen = chosenPair.value;
  const relation = chosen?.relation ?? "";
  const isTaught = chosen !== null && definedNames.value.has(relation);
  heldKey.value = isTaught ? tripleKey({ ...chosen, relation }) : null;
});

// A setting must not stay in force once its control is out of sight.
effect(() => {
  if (isWorkbenchOpen.value) return;
  if (tab.peek() !== "graph") tab.value = "facts";
  placedCursor.value = anchor.value = null;
  masked.value = [];
  masking.value = false;
  search.value = relationFilter.value = "";
  threshold.value = THRESHOLD;
});
