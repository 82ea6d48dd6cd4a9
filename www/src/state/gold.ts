/** A person's facts against the model's. */

import { computed } from "@preact/signals";
import { compare } from "../work/facts";
import { annotated, isFresh, type Judged, type Prediction, type Sheet } from "../work/sheet";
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

/** Kept for each prediction, so that a thousand documents can follow the threshold as it moves. */
const scoreLists = new WeakMap<Prediction, { sheet: Sheet; gold: number[]; other: number[] }>();

function scoresOf(sheet: Sheet, made: Prediction | undefined) {
  const whole = annotated(sheet, made);
  if (!whole || !made || !isFresh(sheet, made, model.value.id)) return undefined;
  if (scoreLists.get(made)?.sheet !== sheet) {
    const { agreed, missed, extra } = compare(whole, made, 0);
    const scores = (facts: Judged[]) => facts.map(({ score = 0 }) => score);
    scoreLists.set(made, { sheet, gold: scores([...agreed, ...missed]), other: scores(extra) });
  }
  return scoreLists.get(made);
}

const finishedScores = computed(() =>
  finished.value.flatMap((sheet) => scoresOf(sheet, predictions.value.get(sheet.key)) ?? []),
);

/** Over the done documents that the model has read. */
export const corpusTally = computed(() => {
  const tally = { documents: finishedScores.value.length, agreed: 0, missed: 0, extra: 0 };
  const cut = threshold.value;
  for (const { gold, other } of finishedScores.value) {
    for (const score of gold) tally[score > cut ? "agreed" : "missed"]++;
    for (const score of other) tally.extra += Number(score > cut);
  }
  return tally;
});
