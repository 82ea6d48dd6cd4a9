import { count, wholePercent } from "../../format";
import { predictAll } from "../../state/document-commands";
import { comparison, corpusTally, finished, type Tally } from "../../state/gold";
import { current } from "../../state/workspace";

import { Button } from "../parts/Button";
import { FactList } from "./FactList";
import { Threshold } from "./Threshold";

export function Gold() {
  const [shown, isDone] = [comparison.value, current.value?.done ?? false];
  const left = finished.value.length - corpusTally.value.documents;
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
            <Rates
              title="This document"
              agreed={shown?.agreed.length ?? 0}
              missed={shown?.missed.length ?? 0}
              extra={shown?.extra.length ?? 0}
              isComplete={isDone}
            />
            {finished.value.length > 1 && (
              <Rates
                title={`${corpusTally.value.documents} of ${count(finished.value.length, "done document")}`}
                {...corpusTally.value}
                isComplete
              />
            )}
          </tbody>
        </table>
        {!isDone && <p class="note">Precision and F1 show once the document is done.</p>}
        <Threshold />
        {left > Number(isDone && !shown) && (
          <Button onClick={() => void predictAll(({ done }) => done)}>
            Predict the other {left.toLocaleString("en")}
          </Button>
        )}
      </div>
      {shown ? (
        <FactList
          startsAtTop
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
  isComplete,
  agreed,
  missed,
  extra,
}: Tally & { title: string; isComplete: boolean }) {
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
