/** The open document's facts, as the threshold and the filters leave them. */

import { computed, signal } from "@preact/signals";
import { THRESHOLD } from "../scores";
import { phraseOf } from "../phrases";
import { factsOf, isDoubtful, isSuggestion, passes, withoutRestatements } from "../work/facts";
import { tripleKey, type KeyedFact } from "../work/doc";
import { linkedPair } from "./linked-pair";
import { definedNames, sought } from "./schema";
import { isWorkbenchOpen } from "./workbench";
import { current, entities, entityByKey, prediction } from "./workspace";

export const threshold = signal(THRESHOLD);
export const search = signal("");
/** A relation's id, or empty for all. */
export const relationFilter = signal("");

export const showRestatements = signal(false);

export const entitiesInTextOrder = computed(() =>
  entities.value.toSorted((a, b) => (a.mentions[0]?.start ?? 0) - (b.mentions[0]?.start ?? 0)),
);

/** Sorts facts by their heads in text order, and then by score, so that a decision moves none. */
export function inReadingOrder(list: KeyedFact[]): KeyedFact[] {
  const places = new Map(entitiesInTextOrder.value.map(({ key }, index) => [key, index]));
  const place = (key: string) => places.get(key) ?? 0;
  // A done document keeps the scores that it was finished with, which the model's may differ from.
  const frozen = current.value?.done ? current.value.decisions : [];
  const frozenScores = new Map(frozen.map((fact) => [tripleKey(fact), fact.score]));
  const score = (fact: KeyedFact) => frozenScores.get(tripleKey(fact)) ?? fact.score ?? 0;
  return list.toSorted(
    (a, b) =>
      place(a.head) - place(b.head) ||
      score(b) - score(a) ||
      place(a.tail) - place(b.tail) ||
      a.relation.localeCompare(b.relation),
  );
}

/** The triple key of the chosen fact, if its relation is being taught and so its score moves. */
export const heldKey = signal<string | null>(null);

/** These are listed whatever their scores: that fact, and the one that an opened link points to. */
const heldFacts = computed(() => {
  const keys = heldKey.value === null ? [] : [heldKey.value];
  const linked = linkedPair.value;
  if (linked?.relation !== undefined)
    keys.push(tripleKey({ ...linked, relation: linked.relation }));
  if (!current.value || keys.length === 0) return [];
  return factsOf(current.value, prediction.value, 0).filter((it) => keys.includes(tripleKey(it)));
});

const NEAR_MISSES = 3;

/** A visitor has no threshold to lower, so a relation of their own with no fact shows its best. */
const nearMisses = computed(() => {
  const only = sought.value?.id ?? "";
  if (isWorkbenchOpen.value || !current.value || !definedNames.value.has(only)) return [];
  const all = factsOf(current.value, prediction.value, 0).filter((it) => it.relation === only);
  if (all.some((it) => it.status !== "predicted" || passes(it, THRESHOLD))) return [];
  return all.toSorted((a, b) => (b.score ?? 0) - (a.score ?? 0)).slice(0, NEAR_MISSES);
});

function withHeldFacts(list: KeyedFact[]): KeyedFact[] {
  const held = new Map([...heldFacts.value, ...nearMisses.value].map((it) => [tripleKey(it), it]));
  if (held.size > 0) for (const listed of list) held.delete(tripleKey(listed));
  return inReadingOrder([...list, ...held.values()]);
}

export const facts = computed(() =>
  withHeldFacts(current.value ? factsOf(current.value, prediction.value, threshold.value) : []),
);

export const distinctFacts = computed(() => withHeldFacts(withoutRestatements(facts.value)));

/** How far a fact can be trusted, in the order in which the first screen lists them. */
export const TRUST = ["likely", "doubtful", "suggested", "unlikely"] as const;

export function trustOf(fact: KeyedFact): (typeof TRUST)[number] {
  if (nearMisses.value.some((it) => tripleKey(it) === tripleKey(fact))) return "unlikely";
  if (isSuggestion(fact)) return "suggested";
  return isDoubtful(fact) ? "doubtful" : "likely";
}

/**
 * The facts that the list and the graph offer. The workbench offers all, since marking a document
 * done vouches for all. Outside it, each fact is said once, and the doubtful ones come last.
 */
export const visibleFacts = computed(() => {
  const only = sought.value?.id;
  const all = only === undefined ? facts.value : facts.value.filter((it) => it.relation === only);
  if (isWorkbenchOpen.value) return all;
  const list = showRestatements.value || only !== undefined ? all : distinctFacts.value;
  return list.toSorted((a, b) => TRUST.indexOf(trustOf(a)) - TRUST.indexOf(trustOf(b)));
});

export const filteredFacts = computed(() => {
  const terms = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const relation = relationFilter.value;
  return visibleFacts.value.filter((fact) => {
    if (relation && fact.relation !== relation) return false;
    if (terms.length === 0) return true;
    const words = `${sentenceOf(fact)} ${fact.label} ${fact.relation}`.toLowerCase();
    return terms.every((term) => words.includes(term));
  });
});

export function nameOf(key: string): string {
  return entityByKey.value.get(key)?.name ?? "";
}

export function sentenceOf({ head, relation, label, tail }: KeyedFact): string {
  return `${nameOf(head)} ${phraseOf(relation, label, nameOf(tail))} ${nameOf(tail)}`;
}
