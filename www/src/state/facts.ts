/** The open document's facts, as the threshold and the filters leave them. */

import { computed, signal } from "@preact/signals";
import { THRESHOLD } from "../scores";
import { phraseOf } from "../phrases";
import { factsOf, isDoubtful, withoutRestatements } from "../work/facts";
import { tripleKey, type KeyedFact } from "../work/doc";
import { linkedPair } from "./linked-pair";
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

/** The fact that an opened link points to, whatever its score. */
const linkedFact = computed(() => {
  const linked = linkedPair.value;
  if (!current.value || linked?.relation === undefined) return undefined;
  const key = tripleKey({ ...linked, relation: linked.relation });
  return factsOf(current.value, prediction.value, 0).find((fact) => tripleKey(fact) === key);
});

function withLinkedFact(list: KeyedFact[]): KeyedFact[] {
  const linked = linkedFact.value;
  const isMissing = linked && !list.some((fact) => tripleKey(fact) === tripleKey(linked));
  return inReadingOrder(isMissing ? [...list, linked] : list);
}

export const facts = computed(() =>
  withLinkedFact(current.value ? factsOf(current.value, prediction.value, threshold.value) : []),
);

export const distinctFacts = computed(() => withLinkedFact(withoutRestatements(facts.value)));

/**
 * The facts that the list and the graph offer. The workbench offers all, since marking a document
 * done vouches for all. Outside it, each fact is said once, and the doubtful ones come last.
 */
export const visibleFacts = computed(() => {
  if (isWorkbenchOpen.value) return facts.value;
  const list = showRestatements.value ? facts.value : distinctFacts.value;
  return list.toSorted((a, b) => Number(isDoubtful(a)) - Number(isDoubtful(b)));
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
