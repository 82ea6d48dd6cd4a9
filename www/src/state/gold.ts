/** Compares a person's facts with the model's. */

import { computed } from "@preact/signals";
import { compare } from "../work/facts";
import { annotated, isFresh, type KeyedFact, type Prediction, type Doc } from "../work/doc";
import { inReadingOrder, threshold } from "./facts";
import { model } from "./model";
import { fresh } from "./reading";
import { current, ordered, prediction, predictions } from "./workspace";

export const comparison = computed(() => {
  if (!current.value || !prediction.value || !fresh.value) return null;
  const { missed, extra, agreed } = compare(current.value, prediction.value, threshold.value);
  return {
    missed: inReadingOrder(missed),
    extra: inReadingOrder(extra),
    agreed: inReadingOrder(agreed),
  };
});

export const finished = computed(() => ordered.value.filter(({ done }) => done));

export interface Tally {
  agreed: number;
  missed: number;
  extra: number;
}

/** Scores are cached by prediction, so that a thousand documents can follow the threshold. */
const scoreLists = new WeakMap<Prediction, { doc: Doc; gold: number[]; other: number[] }>();

function scoresOf(doc: Doc, made: Prediction | undefined) {
  const whole = annotated(doc, made);
  if (!whole || !made || !isFresh(doc, made, model.value.id)) return undefined;
  if (scoreLists.get(made)?.doc !== doc) {
    const { agreed, missed, extra } = compare(whole, made, 0);
    const scores = (facts: KeyedFact[]) => facts.map(({ score = 0 }) => score);
    scoreLists.set(made, { doc, gold: scores([...agreed, ...missed]), other: scores(extra) });
  }
  return scoreLists.get(made);
}

const finishedScores = computed(() =>
  finished.value.flatMap((doc) => scoresOf(doc, predictions.value.get(doc.key)) ?? []),
);

/** The tally over all done documents that the model has read. */
export const corpusTally = computed(() => {
  const tally = { documents: finishedScores.value.length, agreed: 0, missed: 0, extra: 0 };
  const cut = threshold.value;
  for (const { gold, other } of finishedScores.value) {
    for (const score of gold) tally[score > cut ? "agreed" : "missed"]++;
    for (const score of other) tally.extra += Number(score > cut);
  }
  return tally;
});
