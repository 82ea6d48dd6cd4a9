/** The relations and entity types on offer: the model's, a person's own, and the documents'. */

import { computed, signal } from "@preact/signals";
import type { Relation } from "../json.generated";
import type { Label } from "../work/database";
import { model } from "./model";
import { changed, entities, docs } from "./workspace";

export const MAX_LABEL_LENGTH = 80;

export const ownLabels = signal<ReadonlyMap<string, Label>>(new Map());

export function labelKey({ kind, id }: Pick<Label, "kind" | "id">): string {
  return `${kind}:${id}`;
}

export const usedLabels = computed(() => {
  const [types, relations] = [new Set<string>(), new Map<string, string>()];
  for (const { entities, decisions } of docs.value.values()) {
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

export function ownRelation(id: string): Label | undefined {
  return ownLabels.value.get(labelKey({ kind: "relation", id }));
}

export function keepLabel(label: Label): void {
  ownLabels.value = changed(ownLabels.value, [[labelKey(label), label]]);
}

/** Finds the label that a typed name means, other than the one with the id `except`. */
export function resolveLabel(
  kind: Label["kind"],
  name: string,
  except?: string,
): { label: Label; isNew: boolean } {
  const words = name.trim().replace(/\s+/g, " ");
  // Several formats separate their fields with spaces. A relation's id is its name in a schema.
  const id = kind === "type" ? words.replaceAll(" ", "_") : words;
  const offered =
    kind === "type"
      ? entityTypes.value.map((type) => ({ id: type, label: type }))
      : relations.value;
  const alike = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
  const found = offered.find((it) => it.id !== except && (alike(it.id, id) || alike(it.label, id)));
  return { label: { kind, id, label: id, ...found }, isNew: !found };
}

function define(kind: Label["kind"], name: string): Label {
  const { label, isNew } = resolveLabel(kind, name);
  if (isNew) keepLabel(label);
  return label;
}

/** Returns the relation of that name, which is created if there is none. */
export function defineRelation(name: string): Relation {
  const { id, label } = define("relation", name);
  return { id, label };
}

export function defineType(name: string): string {
  return define("type", name).id;
}

export function forgetLabel(label: Label): void {
  ownLabels.value = changed(ownLabels.value, [[labelKey(label), undefined]]);
}
