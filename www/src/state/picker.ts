/** The one dialog that asks for a choice from a list, and the lists that it offers. */

import { signal } from "@preact/signals";
import type { Relation } from "../json.generated";
import { count } from "../format";
import { searchTermsOf } from "../phrases";
import type { KeyedEntity } from "../work/doc";
import { explanation } from "./answers";
import { entitiesInTextOrder } from "./facts";
import { defineRelation, defineType, entityTypes, relations } from "./labels";
import { knownRelations, model } from "./model";
import { whyRelationUnscored } from "./schema";
import { sentences, text } from "./workspace";

/** How much of the text is quoted on each side of a mention, in characters. */
const CONTEXT_LENGTH = 30;

export interface Choice {
  label: string;
  /** An entity type, shown as its tag. */
  type?: string;
  detail?: string;
  /** A second line, which tells choices with the same label apart. */
  context?: string;
  /** Further words that the search matches. */
  searchTerms?: string;
  choose: () => void;
}

export interface Picking {
  title: string;
  choices: Choice[];
  /** Offers what was typed as something new. */
  create?: { noun: string; detail: string; choose: (name: string) => void };
}

export const picking = signal<Picking | null>(null);

export function askForEntity(
  title: string,
  except: string | null,
  use: (key: string) => void,
): void {
  const all = entitiesInTextOrder.value;
  const uses = new Map<string, number>();
  for (const { name } of all) uses.set(name, (uses.get(name) ?? 0) + 1);
  const choices = all
    .filter(({ key }) => key !== except)
    .map((entity) => ({
      label: entity.name,
      type: entity.type,
      detail: count(entity.mentions.length, "mention"),
      context: uses.get(entity.name) === 1 ? undefined : contextOf(entity),
      choose: () => use(entity.key),
    }));
  picking.value = { title, choices };
}

/** Quotes an entity's first mention, in brackets, with the words round it. */
function contextOf({ mentions }: KeyedEntity): string {
  const { start = 0, end = 0 } = mentions[0] ?? {};
  const [from, to] = [Math.max(0, start - CONTEXT_LENGTH), end + CONTEXT_LENGTH];
  const [before, after] = [text.value.slice(from, start), text.value.slice(end, to)];
  const quote =
    (from > 0 ? before.replace(/^\S*\s*/, "…") : before) +
    `[${text.value.slice(start, end)}]` +
    (to < text.value.length ? after.replace(/\s*\S*$/, "…") : after);
  const sentence = sentences.value.findIndex((it) => it.end > start);
  return sentence < 0 ? quote : `Sentence ${sentence + 1}: ${quote}`;
}

export function askForType(title: string, use: (type: string) => void): void {
  const choices = entityTypes.value.map((type) => ({
    label: type,
    detail: model.value.info.entity_types.includes(type) ? undefined : "unscored",
    choose: () => use(type),
  }));
  const create = {
    noun: "type",
    detail: "unscored",
    choose: (name: string) => use(defineType(name)),
  };
  picking.value = { title, choices, create };
}

/** Offers the relations in the order of their scores for the chosen pair. */
export function askForRelation(
  title: string,
  except: string | null,
  use: (relation: Relation) => void,
): void {
  const scores = new Map(explanation.value?.scores.map((it) => [it.relation, it.score]));
  const known = ({ id }: Relation) => knownRelations.value.has(id);
  // A person's own relations come first, since their scores are low until they have examples.
  const rank = (relation: Relation) => (known(relation) ? (scores.get(relation.id) ?? 0) : 2);
  const choices = relations.value
    .filter(({ id }) => id !== except)
    .toSorted((a, b) => rank(b) - rank(a))
    .map((relation) => ({
      label: relation.label,
      searchTerms: searchTermsOf(relation.id),
      detail: whyRelationUnscored(relation.id) ? "unscored" : scores.get(relation.id)?.toFixed(2),
      choose: () => use(relation),
    }));
  const detail = model.value.info.learns_relations ? "learns from your decisions" : "unscored";
  const create = { noun: "relation", detail, choose: (name: string) => use(defineRelation(name)) };
  picking.value = { title, choices, create };
}
