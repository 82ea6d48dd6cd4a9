/** The one dialog that asks for a choice from a list, and the lists that it offers. */

import { signal } from "@preact/signals";
import type { Relation } from "../document";
import { count } from "../format";
import { phraseOf } from "../phrases";
import { explanation } from "./answers";
import { entitiesInTextOrder } from "./facts";
import { defineRelation, defineType, entityTypes, relations } from "./labels";
import { knownRelations, model } from "./model";

export interface Choice {
  label: string;
  /** An entity type, shown as its tag. */
  type?: string;
  detail?: string;
  /** Also matched by the search. */
  alias?: string;
  choose: () => void;
}

export interface Picking {
  title: string;
  choices: Choice[];
  /** Offers what was typed as something new. */
  create?: { noun: string; choose: (name: string) => void };
}

export const picking = signal<Picking | null>(null);

export function askForEntity(
  title: string,
  except: string | null,
  use: (key: string) => void,
): void {
  const choices = entitiesInTextOrder.value
    .filter(({ key }) => key !== except)
    .map(({ key, name, type, mentions }) => ({
      label: name,
      type,
      detail: count(mentions.length, "mention"),
      choose: () => use(key),
    }));
  picking.value = { title, choices };
}

export function askForType(title: string, use: (type: string) => void): void {
  const choices = entityTypes.value.map((type) => ({
    label: type,
    detail: model.value.info.entity_types.includes(type) ? undefined : "unscored",
    choose: () => use(type),
  }));
  const create = { noun: "type", choose: (name: string) => use(defineType(name)) };
  picking.value = { title, choices, create };
}

/** Offers the relations in the order of their scores for the chosen pair. */
export function askForRelation(title: string, use: (relation: Relation) => void): void {
  const scores = new Map(explanation.value?.scores.map((it) => [it.relation, it.score]));
  const known = ({ id }: Relation) => knownRelations.value.has(id);
  // A person's own come first, since no score would ever lift them.
  const rank = (relation: Relation) => (known(relation) ? (scores.get(relation.id) ?? 0) : 2);
  const choices = relations.value
    .toSorted((a, b) => rank(b) - rank(a))
    .map((relation) => ({
      label: relation.label,
      alias: `${relation.id} ${phraseOf(relation.id, "")}`,
      detail: known(relation) ? scores.get(relation.id)?.toFixed(2) : "unscored",
      choose: () => use(relation),
    }));
  const create = { noun: "relation", choose: (name: string) => use(defineRelation(name)) };
  picking.value = { title, choices, create };
}
