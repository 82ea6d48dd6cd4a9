/** What a person can do to facts, by button or by key. */

import { batch } from "@preact/signals";
import type { Relation } from "../document";
import { overlaps } from "../spans";
import { decide, relabel, toggleEvidence, withdraw } from "../work/edits";
import { tripleKey, type Judged } from "../work/sheet";
import { explanation } from "./answers";
import { filteredFacts, nameOf, threshold } from "./facts";
import { comparison } from "./gold";
import { askForRelation } from "./picker";
import { choosePair, cursor, fact, pair, pairFacts, tab } from "./selection";
import { edit, sentences } from "./workspace";

type Verdict = "confirmed" | "rejected";

/** To give the same verdict again is to take it back. */
export function toggleVerdict(target: Judged, verdict: Verdict): void {
  batch(() => {
    choosePair(target, false);
    edit((sheet) => {
      if (target.status !== verdict) return decide(sheet, target, verdict);
      // A done document takes no candidate, so the fact would vanish.
      const stands = sheet.done && (target.score ?? 0) > threshold.value;
      return stands ? decide(sheet, target, "predicted") : withdraw(sheet, target);
    });
  });
}

/** The list in view, and the chosen fact's place in it. */
function listed(): [Judged[], number] {
  const gold = tab.value === "gold" && comparison.value;
  const list = gold ? [...gold.missed, ...gold.extra, ...gold.agreed] : filteredFacts.value;
  const key = pair.value && tripleKey({ ...pair.value, relation: pair.value.relation ?? "" });
  return [list, list.findIndex((it) => tripleKey(it) === key)];
}

export function judgeAndAdvance(verdict: Verdict): void {
  const [list, at] = listed();
  const [target, next] = [list[at] ?? fact.value, at < 0 ? undefined : list[at + 1]];
  if (!target) return;
  batch(() => {
    if (target.status !== verdict) toggleVerdict(target, verdict);
    if (next) choosePair(next);
  });
}

export function stepFact(step: number): void {
  const [list, at] = listed();
  const next = list[Math.max(0, at + step)];
  if (next) choosePair(next);
}

/** Confirms `relation` for the chosen pair, with the model's evidence if it has any. */
export function addFact({ id, label }: Relation, chosen = pair.value): void {
  if (!chosen) return;
  const existing = pairFacts.value.find(({ relation }) => relation === id);
  const evidence = explanation.value?.evidence ?? [];
  const claim = existing ?? { head: chosen.head, tail: chosen.tail, relation: id, label, evidence };
  batch(() => {
    edit((sheet) => decide(sheet, claim, "confirmed"));
    choosePair(claim, false);
  });
}

export function askToAddFact(): void {
  const chosen = pair.value;
  if (!chosen) return;
  const title = `Add a fact from ${nameOf(chosen.head)} to ${nameOf(chosen.tail)}`;
  askForRelation(title, (relation) => addFact(relation, chosen));
}

export function askToRelabel(): void {
  const target = fact.value;
  if (!target) return;
  askForRelation(`Replace “${target.label}” with`, (relation) =>
    batch(() => {
      edit((sheet) => relabel(sheet, target, relation));
      choosePair({ ...target, relation: relation.id }, false);
    }),
  );
}

/** The index of the sentence that the cursor is in, or -1. */
export function cursorSentence(): number {
  const at = cursor.value;
  return at ? sentences.value.findIndex((sentence) => overlaps(sentence, at)) : -1;
}

export function toggleCursorEvidence(): void {
  const [target, sentence] = [fact.value, cursorSentence()];
  if (!target || sentence < 0) return;
  batch(() => {
    choosePair(target, false);
    edit((sheet) => toggleEvidence(sheet, target, sentence));
  });
}
