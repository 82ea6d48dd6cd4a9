import { useLayoutEffect, useRef } from "preact/hooks";
import { explanation, whatIf } from "../../state/answers";
import { askToAddFact, askToRelabel, toggleVerdict } from "../../state/fact-commands";
import { choosePair, fact, pair, pairFacts } from "../../state/selection";
import { describeUnknownLabel, whyPairUnscored } from "../../state/unscored";
import type { KeyedFact } from "../../work/doc";
import { isSuggestion } from "../../work/facts";
import { Button } from "../parts/Button";
import { Icon } from "../parts/Icon";
import { bringIntoView } from "../parts/scroll";

/** What the model and the person make of the chosen pair. */
export function Verdict() {
  const [chosen, target] = [pair.value, fact.value];
  const chips = useRef<HTMLDivElement>(null);
  // The row scrolls where it is too short for every chip.
  useLayoutEffect(() => {
    const [row, chip] = [chips.current, chips.current?.querySelector("[aria-current=true]")];
    if (row && chip) bringIntoView(row, chip.getBoundingClientRect(), 0);
  }, [chosen?.head, chosen?.tail, target?.relation]);
  if (!chosen) return null;
  const whyUnscored = whyPairUnscored(chosen);
  const closest = explanation.value?.scores[0];
  return (
    <div class="verdict">
      <div ref={chips} id="verdict" class="scores" aria-live="polite">
        {pairFacts.value.map((it) => (
          <Chip key={it.relation} {...it} />
        ))}
        {pairFacts.value.length === 0 && (
          <span>
            {whyUnscored ??
              (closest &&
                `No fact here. The model’s best: ${closest.label}, ${closest.score.toFixed(2)}`)}
          </span>
        )}
      </div>
      <div class="verdict-actions" role="group" aria-label="This fact">
        {target && (
          <>
            <Button
              class="accept"
              icon="accept"
              shortcut="A"
              pressed={target.status === "confirmed"}
              onClick={() => toggleVerdict(target, "confirmed")}
            >
              Accept
            </Button>
            <Button
              class="reject"
              icon="close"
              shortcut="R"
              pressed={target.status === "rejected"}
              onClick={() => toggleVerdict(target, "rejected")}
            >
              Reject
            </Button>
            <Button shortcut="L" onClick={askToRelabel}>
              Relabel
            </Button>
          </>
        )}
        <Button icon="add" label="Add fact" shortcut="F" onClick={askToAddFact}>
          {target ? "Add" : "Add fact"}
        </Button>
      </div>
    </div>
  );
}

function Chip(shown: KeyedFact) {
  const { relation, label, status } = shown;
  const scoreIn = (answer: typeof whatIf) =>
    answer.value?.scores.find((it) => it.relation === relation)?.score;
  const [score, masked] = [shown.score ?? scoreIn(explanation), scoreIn(whatIf)];
  return (
    <button
      type="button"
      class="score"
      data-relation={relation}
      data-status={status}
      aria-current={relation === fact.value?.relation}
      title={describeUnknownLabel(shown) ?? label}
      onClick={() => choosePair(shown)}
    >
      {status === "confirmed" && <Icon name="accept" />}
      <b>{label}</b> {isSuggestion(shown) && <span class="suggested">suggested</span>}{" "}
      <span class="number">
        {score?.toFixed(2) ?? "unscored"}
        {masked !== undefined && ` → ${masked.toFixed(2)}`}
      </span>
    </button>
  );
}
