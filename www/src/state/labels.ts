/** The relations and entity types on offer: the model's, a person's own, and the documents'. */

import { computed, signal } from "@preact/signals";
import type { Relation } from "../document";
import type { Label } from "../work/database";
import { model } from "./model";
import { changed, entities, sheets } from "./workspace";

export const MAX_LABEL_LENGTH = 80;

export const ownLabels = signal<ReadonlyMap<string, Label>>(new Map());

export function labelKey({ kind, id }: Label): string {
  return `${kind}:${id}`;
}

export const usedLabels = computed(() => {
  const [types, relations] = [new Set<string>(), new Map<string, string>()];
  for (const { entities, decisions } of sheets.value.values()) {
    for (const { type } of entities ?? []) types.add(type);
    for (const { relation, label } of decisions) relations.set(relation, label);
  }
  return { types, relations };
});

function own(kind: Label["kind"]): Label[] {
  return [...ownLabels.value.values()].filter((label) => label.kind === kind);
}

export const entityTypes = computed(() => [
  ...new Set([
    ...model.value.info.entity_types,
    ...own("type").map(({ id }) => id),
    ...usedLabels.value.types,
  ]),
]);

/** The order of the number keys. In a corpus of another field, that field's types come first. */
export const typesAtHand = computed(() => {
  const isKnown = (type: string) => model.value.info.entity_types.includes(type);
  const isForeign = entities.value.length > 0 && !entities.value.some(({ type }) => isKnown(type));
  const rank = (type: string) => Number(isForeign && isKnown(type));
  return entityTypes.value.toSorted((a, b) => rank(a) - rank(b));
});

export const relations = computed(() => {
  const used = [...usedLabels.value.relations].map(([id, label]) => ({ id, label }));
  const all = new Map<string, Relation>();
  for (const { id, label } of [...model.value.info.relations, ...own("relation"), ...used]) {
    if (!all.has(id)) all.set(id, { id, label });
  }
  return [...all.values()];
});

function tidy(name: string): string {
  return name.trim().replace(/\s+/g, " ");
}

function keep(label: Label): void {
  ownLabels.value = changed(ownLabels.value, [[labelKey(label), label]]);
}

/** Gives the relation of that name, which is made if there is none. */
export function defineRelation(name: string): Relation {
  const label = tidy(name);
  // Several formats part their fields at spaces.
  const id = label.replaceAll(" ", "_");
  const alike = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
  const existing = relations.value.find((it) => alike(it.id, id) || alike(it.label, label));
  if (!existing) keep({ kind: "relation", id, label });
  return existing ?? { id, label };
}

export function defineType(name: string): string {
  const id = tidy(name).replaceAll(" ", "_");
  const existing = entityTypes.value.find((type) => type.toLowerCase() === id.toLowerCase());
  if (!existing) keep({ kind: "type", id, label: id });
  return existing ?? id;
}

export function forgetLabel(label: Label): void {
  ownLabels.value = changed(ownLabels.value, [[labelKey(label), undefined]]);
}
