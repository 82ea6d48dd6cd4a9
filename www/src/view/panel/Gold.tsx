import { computed } from "@preact/signals";
import { count, wholePercent } from "../../format";
import { isStale, predictAll } from "../../state/document-commands";
import { threshold } from "../../state/facts";
import { fresh } from "../../state/reading";
import { current, ordered, prediction, predictions } from "../../state/workspace";
import { compare, type Comparison } from "../../work/facts";
import { annotated } from "../../work/sheet";
import { Button } from "../parts/Button";
import { FactList } from "./FactList";
import { Threshold } from "./Threshold";

const here = computed(() =>
  current.value && prediction.value && fresh.value
    ? compare(current.value, prediction.value, threshold.value)
    : null,
);

const finished = computed(() => ordered.value.filter(({ done }) => done));

const everywhere = computed(() =>
  finished.value.flatMap((sheet) => {
    const made = isStale(sheet) ? undefined : predictions.value.get(sheet.key);
    const whole = annotated(sheet, made);
    return whole && made ? [compare(whole, made, threshold.value)] : [];
  }),
);

/** A person's facts against the model's. */
export function Gold() {
  const [shown, isDone] = [here.value, current.value?.done ?? false];
  const left = finished.value.length - everywhere.value.length;
  if (!isDone && !current.value?.decisions.length) {
    return (
      <p class="plain-answer">
        Gold is what a person vouches for. Accept some facts, or open an annotated file, to see it
        against the model’s predictions.
      </p>
    );
  }
  return (
    <>
      <div class="filters">
        <table id="rates" class="rates number">
          <thead>
            <tr>
              <td />
              <th scope="col">Precision</th>
              <th scope="col">Recall</th>
              <th scope="col">F1</th>
            </tr>
          </thead>
          <tbody>
            <Rates title="This document" comparisons={shown ? [shown] : []} isComplete={isDone} />
            {finished.value.length > 1 && (
              <Rates
                title={`${everywhere.value.length} of ${count(finished.value.length, "done document")}`}
                comparisons={everywhere.value}
                isComplete
              />
            )}
          </tbody>
        </table>
        <Threshold />
        {left > Number(isDone && !shown) && (
          <Button onClick={() => void predictAll(({ done }) => done)}>
            Predict the other {left.toLocaleString("en")}
          </Button>
        )}
      </div>
      {shown ? (
        <FactList
          sections={[
            { title: `Gold that the model missed (${shown.missed.length})`, facts: shown.missed },
            {
              title: `Predicted, and not ${isDone ? "gold" : "accepted"} (${shown.extra.length})`,
              facts: shown.extra,
            },
            { title: `In both (${shown.agreed.length})`, facts: shown.agreed },
          ]}
        />
      ) : (
        <p class="plain-answer">The model has not read this document yet.</p>
      )}
    </>
  );
}

/** Precision means nothing until the gold is complete. */
function Rates({
  title,
  comparisons,
  isComplete,
}: {
  title: string;
  comparisons: Comparison[];
  isComplete: boolean;
}) {
  const total = (part: keyof Comparison) =>
    comparisons.reduce((sum, it) => sum + it[part].length, 0);
  const [agreed, missed, extra] = [total("agreed"), total("missed"), total("extra")];
  const rate = (wrong: number, known = true) =>
    known && agreed + wrong > 0 ? wholePercent(agreed / (agreed + wrong)) : "–";
  return (
    <tr>
      <th scope="row">{title}</th>
      <td>{rate(extra, isComplete)}</td>
      <td>{rate(missed)}</td>
      <td>{rate((extra + missed) / 2, isComplete)}</td>
    </tr>
  );
}
