/** The open document's facts, as the threshold and the filters leave them. */

import { computed, signal } from "@preact/signals";
import { THRESHOLD } from "../document";
import { phraseOf } from "../phrases";
import { factsOf } from "../work/facts";
import { tripleKey, type KeyedFact, type Triple } from "../work/doc";
import { knownRelations, model } from "./model";
import { current, entities, entityByKey, prediction } from "./workspace";

export const threshold = signal(THRESHOLD);
export const search = signal("");
/** A relation's id, or empty for all. */
export const relationFilter = signal("");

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

export const facts = computed(() =>
  current.value ? inReadingOrder(factsOf(current.value, prediction.value, threshold.value)) : [],
);

export const filteredFacts = computed(() => {
  const terms = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const relation = relationFilter.value;
  return facts.value.filter((fact) => {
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

/** Why the model gives a pair no scores at all, if it does not. */
export function whyPairUnscored(head: string, tail: string): string | null {
  if (head === tail) return "The model does not relate an entity to itself.";
  const { entity_types, type_pairs } = model.value.info;
  const types = [head, tail].map((key) => entityByKey.value.get(key)?.type ?? "");
  const unknown = types.find((type) => !entity_types.includes(type));
  if (unknown !== undefined) return `This model does not know the type ${unknown}.`;
  const allowed = type_pairs?.some(([from, to]) => from === types[0] && to === types[1]) ?? true;
  return allowed ? null : `This model scores no fact from ${types.join(" to ")}.`;
}

export function whyUnscored({ head, tail, relation }: Triple): string | null {
  if (!knownRelations.value.has(relation)) return "This model does not know the relation.";
  return whyPairUnscored(head, tail);
}
