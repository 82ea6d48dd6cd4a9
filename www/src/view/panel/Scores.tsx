import { shorten } from "../../format";
import { overlaps } from "../../spans";
import { explanation, whatIf } from "../../state/answers";
import { addFact, toggleVerdict } from "../../state/fact-commands";
import { nameOf } from "../../state/facts";
import { relations } from "../../state/labels";
import { isScored } from "../../state/schema";
import { whyPairUnscored } from "../../state/unscored";
import { masked, masking, pair, pairFacts, toggleMask } from "../../state/selection";
import { text } from "../../state/workspace";
import { Button } from "../parts/Button";
import { Switch } from "../parts/Switch";

const OFFERED_CLUES = 4;

/** Every relation's score for the chosen pair, and how masking words moves it. */
export function Scores() {
  const chosen = pair.value;
  if (!chosen) return <p class="plain-answer">A pair needs two entities.</p>;
  const whyUnscored = whyPairUnscored(chosen);
  if (whyUnscored) return <p class="plain-answer">{whyUnscored}</p>;
  const after = new Map(whatIf.value?.scores.map(({ relation, score }) => [relation, score]));
  const scored = (explanation.value?.scores ?? [])
    .map((it) => ({ ...it, masked: after.get(it.relation) }))
    .sort((a, b) => Math.max(b.score, b.masked ?? 0) - Math.max(a.score, a.masked ?? 0));
  const unscored = relations.value.filter(({ id }) => !isScored(id));
  return (
    <>
      <WhatIf />
      <div class="scroller" tabIndex={0} role="group" aria-label="Scores">
        <table id="scores" class="score-table" data-masked={after.size > 0}>
          <thead>
            <tr>
              <th scope="col">
                {shorten(nameOf(chosen.head), 18)} → {shorten(nameOf(chosen.tail), 18)}
              </th>
              <th scope="col" class="at-threshold">
                Threshold
              </th>
              <th scope="col" class="figure">
                Score
              </th>
              <td />
            </tr>
          </thead>
          <tbody>
            {scored.map((row) => (
              <Row key={row.relation} {...row} />
            ))}
            {unscored.map(({ id, label }) => (
              <Row key={id} relation={id} label={label} />
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

function WhatIf() {
  const clues = explanation.value?.clues.slice(0, OFFERED_CLUES) ?? [];
  const others = masked.value.filter((span) => !clues.some((clue) => overlaps(clue, span)));
  return (
    <div class="filters what-if" role="group" aria-label="What if">
      <div class="masks">
        <span>What if it could not read</span>
        {[...clues, ...others].map((span) => (
          <Button
            key={span.start}
            class="mask"
            pressed={masked.value.some((it) => overlaps(it, span))}
            onClick={() => toggleMask(span)}
          >
            {shorten(text.value.slice(span.start, span.end), 20)}
          </Button>
        ))}
      </div>
      <Switch checked={masking.value} onChange={(on) => (masking.value = on)}>
        Mask any word by clicking it in the text
      </Switch>
    </div>
  );
}

function Row({
  relation,
  label,
  score,
  suggested,
  masked,
}: {
  relation: string;
  label: string;
  score?: number;
  suggested?: boolean;
  masked?: number;
}) {
  const fact = pairFacts.value.find((it) => it.relation === relation);
  const isConfirmed = fact?.status === "confirmed";
  return (
    <tr data-relation={relation} data-score={score} data-masked={masked} data-status={fact?.status}>
      <th scope="row" title={relation}>
        {label} {suggested && <span class="suggested">suggested</span>}
      </th>
      <td>
        {score !== undefined && (
          <div class="bar" style={{ "--score": score, "--masked": masked ?? score }}>
            <span class="before" />
            <span class="after" />
          </div>
        )}
      </td>
      <td class="number figure">
        {score?.toFixed(2) ?? "unscored"}
        {masked !== undefined && <b> → {masked.toFixed(2)}</b>}
      </td>
      <td>
        <Button
          class="accept"
          icon={fact ? "accept" : "add"}
          label={`Confirm ${label}`}
          tabIndex={-1}
          pressed={isConfirmed}
          onClick={() =>
            fact ? toggleVerdict(fact, "confirmed") : addFact({ id: relation, label })
          }
        />
      </td>
    </tr>
  );
}
