/** A person's facts against the model's. */

import { computed } from "@preact/signals";
import { compare } from "../work/facts";
import { annotated, isFresh } from "../work/sheet";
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

/** Of the done documents that the model has read. */
export const allComparisons = computed(() =>
  finished.value.flatMap((sheet) => {
    const made = predictions.value.get(sheet.key);
    const whole = annotated(sheet, made);
    return whole && made && isFresh(sheet, made, model.value.id)
      ? [compare(whole, made, threshold.value)]
      : [];
  }),
);
