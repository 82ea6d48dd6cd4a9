/** What a person can do to facts, by button or by key. */

import { batch } from "@preact/signals";
import type { Relation } from "../json.generated";
import { overlaps } from "../spans";
import { decide, relabel, toggleEvidence, withdraw, type Verdict } from "../work/edits";
import { tripleKey, type Annotated, type KeyedFact, type Triple } from "../work/doc";
import { explanation } from "./answers";
import { facts, filteredFacts, nameOf } from "./facts";
import { comparison } from "./gold";
import { tell } from "./notices";
import { askForEntity, askForRelation } from "./picker";
import { symmetricRelations } from "./schema";
import {
  choosePair,
  cursor,
  fact,
  holdChoice,
  listPosition,
  pair,
  pairFacts,
  tab,
} from "./selection";
import { edit, sentences } from "./workspace";

/** Giving a fact the verdict that it already has takes that verdict back. */
export function toggleVerdict(target: KeyedFact, verdict: Verdict): void {
  batch(() => {
    if (fact.value && tripleKey(fact.value) === tripleKey(target)) holdChoice();
    else choosePair(target, false);
    edit((doc) =>
      target.status === verdict ? withdraw(doc, target) : decide(doc, target, verdict),
    );
  });
}

/** Returns the list of facts in view. */
function listedFacts(): KeyedFact[] {
  const gold = tab.value === "gold" && comparison.value;
  return gold ? [...gold.missed, ...gold.extra, ...gold.agreed] : filteredFacts.value;
}

function indexIn(list: KeyedFact[], triple: Triple | null): number {
  return triple ? list.findIndex((it) => tripleKey(it) === tripleKey(triple)) : -1;
}

/** Returns the chosen fact, or says that there is none. The Gold view lists some of its own. */
function requireFact(): KeyedFact | null {
  const [list, chosen] = [listedFacts(), pair.value];
  const triple = chosen?.relation === undefined ? null : { ...chosen, relation: chosen.relation };
  const found = fact.value ?? list[indexIn(list, triple)] ?? null;
  if (!found) tell("No fact is chosen.", undefined, () => fact.value === null);
  return found;
}

/**
 * Returns the fact one step from index `at`. It passes over the chosen fact, which a relabelling
 * may have put just there.
 */
function neighbour(list: KeyedFact[], at: number, step: 1 | -1): KeyedFact | undefined {
  const next = Math.max(0, at + step);
  return list[next === indexIn(list, fact.value) ? next + step : next];
}

export function judgeAndAdvance(verdict: Verdict): void {
  const target = requireFact();
  if (!target) return;
  const list = listedFacts();
  const at = indexIn(list, listPosition.value ?? target);
  const next = at < 0 ? undefined : neighbour(list, at, 1);
  batch(() => {
    holdChoice();
    if (target.status !== verdict) edit((doc) => decide(doc, target, verdict));
    if (next) choosePair(next);
  });
}

export function stepFact(step: 1 | -1): void {
  const list = listedFacts();
  const next = neighbour(list, indexIn(list, listPosition.value ?? fact.value), step);
  if (next) choosePair(next);
}

/**
 * Makes an edit that confirms a new fact, and chooses that fact. It may be listed far below, so the
 * position in the list stays, or the next step would skip every fact in between.
 */
function confirmAndChoose(triple: Triple, change: (doc: Annotated) => Annotated): void {
  const position = listPosition.value ?? fact.value;
  batch(() => {
    edit(change);
    choosePair(triple, false);
    listPosition.value = position;
  });
}

export function swapPair(): void {
  if (pair.value) choosePair({ head: pair.value.tail, tail: pair.value.head });
}

export function askForEnd(end: "head" | "tail"): void {
  const chosen = pair.value;
  if (!chosen) return;
  askForEntity(`Choose the ${end}`, null, (key) => {
    const next = { head: chosen.head, tail: chosen.tail, [end]: key };
    // Picking the entity that is on the other side turns the pair round.
    if (next.head === next.tail) swapPair();
    else choosePair(next);
  });
}

/** Confirms `relation` for the chosen pair, with the model's evidence if it has any. */
export function addFact({ id, label }: Relation, chosen = pair.value): void {
  if (!chosen) return;
  const reverse = { head: chosen.tail, tail: chosen.head, relation: id };
  const existing =
    pairFacts.value.find(({ relation }) => relation === id) ??
    (symmetricRelations.value.has(id) ? facts.value[indexIn(facts.value, reverse)] : undefined);
  const evidence = explanation.value?.evidence ?? [];
  const claim = existing ?? { head: chosen.head, tail: chosen.tail, relation: id, label, evidence };
  confirmAndChoose(claim, (doc) => decide(doc, claim, "confirmed"));
}

export function askToAddFact(): void {
  const chosen = pair.value;
  if (!chosen) return;
  const title = `Add a fact from ${nameOf(chosen.head)} to ${nameOf(chosen.tail)}`;
  askForRelation(title, null, (relation) => addFact(relation, chosen));
}

export function askToRelabel(): void {
  const target = requireFact();
  if (!target) return;
  askForRelation(`Replace “${target.label}” with`, target.relation, (relation) => {
    const relabelled = { ...target, relation: relation.id };
    if (relation.id === target.relation) tell("The fact has that relation already.");
    else confirmAndChoose(relabelled, (doc) => relabel(doc, target, relation));
  });
}

/** Returns the index of the sentence that the cursor is in, or -1. */
export function cursorSentence(): number {
  const at = cursor.value;
  return at ? sentences.value.findIndex((sentence) => overlaps(sentence, at)) : -1;
}

export function toggleCursorEvidence(): void {
  const [target, sentence] = [fact.value, cursorSentence()];
  if (!target || sentence < 0) return;
  batch(() => {
    holdChoice();
    edit((doc) => toggleEvidence(doc, target, sentence));
  });
}
