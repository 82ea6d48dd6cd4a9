/** The relations of a person's own, and how far the model has learnt them. */

import { computed, signal } from "@preact/signals";
import type { Outcome } from "../engine/protocol";
import { count } from "../format";
import type { Definition } from "../json.generated";
import type { Claim } from "../work/doc";
import { ownLabels, relations } from "./labels";
import { knownRelations, model, type Model } from "./model";

export const CANNOT_LEARN =
  "This model scores only the relations that it was trained on. It has no head for learning others.";

/** One version of the schema, as a model's worker has it. */
export interface Taught {
  model: Model;
  outcomes: Outcome[];
  /** The names of the relations that the model did not refuse. */
  relations: ReadonlySet<string>;
}

export const taught = signal<Taught | null>(null);

/** The model's own relations are left out, so that deciding their facts changes no score. */
export const definitions = computed<Definition[]>(() =>
  [...ownLabels.value.values()]
    .filter(({ kind }) => kind === "relation")
    .filter(({ id, fromSchemaFile }) => fromSchemaFile ?? !knownRelations.value.has(id))
    .map(({ id, definition }) => ({ ...definition, name: id }))
    .sort((a, b) => a.name.localeCompare(b.name, "en")),
);

export const definedNames = computed(() => new Set(definitions.value.map(({ name }) => name)));

/** The relations that hold both ways. */
export const symmetricRelations = computed(() => {
  const own = definitions.value.filter(({ symmetric }) => symmetric).map(({ name }) => name);
  return new Set([...(model.value.info.symmetric ?? []), ...own]);
});

/** Marks the model's candidates that stand for both directions. */
export function withSymmetry(candidates: Claim[]): Claim[] {
  const symmetric = symmetricRelations.peek();
  return candidates.map((it) => (symmetric.has(it.relation) ? { ...it, symmetric: true } : it));
}

/** What became of each definition, once the model in use has been given it. */
export const outcomes = computed(() => {
  const given = taught.value?.model === model.value ? taught.value.outcomes : [];
  const current = given.filter(({ name }) => definedNames.value.has(name));
  return new Map(current.map((outcome) => [outcome.name, outcome]));
});

/** Whether the relation is scored by its definition, and so learns from decisions. */
export function isLearnt(relation: string): boolean {
  return outcomes.value.get(relation)?.refusal === null;
}

export function isScored(relation: string): boolean {
  return knownRelations.value.has(relation) || isLearnt(relation);
}

/** Says why a relation has no scores, unless it has them or they are on their way. */
export function whyRelationUnscored(relation: string): string | null {
  if (knownRelations.value.has(relation)) return null;
  if (!model.value.info.learns_relations) return CANNOT_LEARN;
  if (definedNames.value.has(relation)) return outcomes.value.get(relation)?.refusal ?? null;
  return "This model does not know the relation. Type its name in “Find a relation” to teach it.";
}

/** Says what the model has to go by for a relation of the schema. */
export function describeLearning(relation: string): string {
  const outcome = outcomes.value.get(relation);
  if (!outcome) return "The model has yet to learn this relation.";
  if (outcome.refusal) return outcome.refusal;
  const examples = count(outcome.examples, "example");
  const counterexamples = count(outcome.counterexamples, "counterexample");
  if (outcome.examples > 0) return `Learnt from ${examples} and ${counterexamples}.`;
  const given = outcome.counterexamples > 0 ? ` and ${counterexamples}` : "";
  return `The model has only the name${given} to go by. It needs examples.`;
}

/** The id of the relation whose definition is open for editing. */
export const editedRelation = signal<string | null>(null);

export const soughtId = signal<string | null>(null);

/** The one relation whose facts are shown, in every document, if a person has asked for one. */
export const sought = computed(() =>
  soughtId.value === null ? undefined : relations.value.find(({ id }) => id === soughtId.value),
);
