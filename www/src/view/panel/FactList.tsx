import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { LOWEST_SCORE } from "../../engine/input";
import { phraseOf } from "../../phrases";
import { stepFact, toggleVerdict } from "../../state/fact-commands";
import { nameOf } from "../../state/facts";
import { choosePair, pair, pointed } from "../../state/selection";
import { describeUnknownLabel } from "../../state/unscored";
import { isWorkbenchOpen } from "../../state/workbench";
import { entityByKey } from "../../state/workspace";
import { tripleKey, type KeyedFact } from "../../work/doc";
import { isDoubtful, isSuggestion } from "../../work/facts";
import { Button } from "../parts/Button";
import { Chance } from "../parts/Chance";
import { More } from "../parts/More";
import { bringIntoView } from "../parts/scroll";
import { Tag } from "../parts/Tag";
import { Excerpt } from "./Excerpt";

/** A long text has thousands of facts; they are added this many at a time. */
const BATCH = 80;
const HEADING_PX = 40;

export interface Section {
  /** Without a title, the facts are grouped by their heads. */
  title?: string;
  facts: KeyedFact[];
}

/** The list is one tab stop, and the arrow keys move within it. */
export function FactList({
  sections,
  startsAtTop = false,
}: {
  sections: Section[];
  startsAtTop?: boolean;
}) {
  const follows = useRef(!startsAtTop);
  const box = useRef<HTMLDivElement>(null);
  const [batches, setBatches] = useState(1);
  const rows = useMemo(
    () =>
      sections.flatMap(({ title, facts }) =>
        facts.map((fact) => ({ title, fact, key: tripleKey(fact) })),
      ),
    [sections],
  );
  const chosen = pair.value && tripleKey({ ...pair.value, relation: pair.value.relation ?? "" });
  const at = rows.findIndex(({ key }) => key === chosen);
  const shown = rows.slice(0, BATCH * Math.max(batches, Math.ceil((at + 1) / BATCH)));
  const groups: (typeof rows)[] = [];
  for (const row of shown) {
    const last = groups.at(-1);
    const belongs =
      last?.[0]?.title === row.title && (row.title ?? last?.[0]?.fact.head === row.fact.head);
    if (last && belongs) last.push(row);
    else groups.push([row]);
  }

  useLayoutEffect(() => {
    const [list, row] = [
      box.current,
      box.current?.querySelector<HTMLElement>(".fact[aria-current=true]"),
    ];
    const isFirst = !follows.current;
    follows.current = true;
    if (!list || !row || isFirst) return;
    if (document.activeElement?.matches(".fact")) row.focus({ preventScroll: true });
    bringIntoView(list, (row.closest("li") ?? row).getBoundingClientRect(), HEADING_PX);
  }, [chosen]);

  function onKeyDown(event: KeyboardEvent): void {
    const step = ({ ArrowUp: -1, ArrowDown: 1 } as const)[event.key];
    const end = { Home: rows[0], End: rows.at(-1) }[event.key];
    if (step) stepFact(step);
    else if (end) choosePair(end.fact);
    else return;
    event.preventDefault();
  }

  return (
    <div ref={box} class="fact-list" onKeyDown={onKeyDown}>
      {groups.map((group) => {
        const [{ title, fact: first }] = group as [(typeof rows)[number]];
        const head = entityByKey.value.get(first.head);
        return (
          <div key={title ?? first.head} class="fact-group" data-grouped={!title}>
            <h2>
              {title ?? head?.name}{" "}
              {!title && head && isWorkbenchOpen.value && <Tag type={head.type} />}
            </h2>
            <ul>
              {group.map(({ fact, key }) => (
                <Row
                  key={key}
                  fact={fact}
                  isChosen={key === chosen}
                  isStop={key === rows[Math.max(at, 0)]?.key}
                />
              ))}
            </ul>
          </div>
        );
      })}
      <More
        left={rows.length - shown.length}
        onMore={() => setBatches(Math.ceil(shown.length / BATCH) + 1)}
      />
    </div>
  );
}

function Row({ fact, isChosen, isStop }: { fact: KeyedFact; isChosen: boolean; isStop: boolean }) {
  const { head, tail, relation, label, score, status } = fact;
  return (
    <li
      data-status={status}
      data-doubtful={isDoubtful(fact) || isSuggestion(fact)}
      onPointerEnter={() => (pointed.value = tail)}
      onPointerLeave={() => (pointed.value = null)}
    >
      <button
        type="button"
        class="fact"
        aria-current={isChosen}
        tabIndex={isStop ? 0 : -1}
        data-relation={relation}
        data-score={score}
        title={label === relation ? label : `${label} (${relation})`}
        onClick={() => choosePair(fact)}
      >
        <span class="claim">
          <b class="subject">{nameOf(head)}</b>{" "}
          <span class="relation">{phraseOf(relation, label, nameOf(tail))}</span>{" "}
          <b>{nameOf(tail)}</b>
        </span>{" "}
        {isWorkbenchOpen.value && isSuggestion(fact) && <span class="suggested">suggested</span>}{" "}
        <Score {...fact} />
      </button>
      {isWorkbenchOpen.value && <VerdictButtons fact={fact} />}
      {isChosen && <Excerpt />}
    </li>
  );
}

function Score(fact: KeyedFact) {
  const { score } = fact;
  if (score === undefined) {
    const reason = describeUnknownLabel(fact);
    return (
      <span class="number" title={reason ?? `Not scored above ${LOWEST_SCORE}`}>
        {reason ? "unscored" : "–"}
      </span>
    );
  }
  if (!isWorkbenchOpen.value) return <Chance score={score} />;
  return (
    <span class="number" title="The model’s estimate of the chance that this fact is right">
      {score.toFixed(2)}
    </span>
  );
}

function VerdictButtons({ fact }: { fact: KeyedFact }) {
  return (
    <>
      <Button
        class="accept"
        icon="accept"
        label="Accept"
        tabIndex={-1}
        pressed={fact.status === "confirmed"}
        onClick={() => toggleVerdict(fact, "confirmed")}
      />
      <Button
        class="reject"
        icon="close"
        label="Reject"
        tabIndex={-1}
        pressed={fact.status === "rejected"}
        onClick={() => toggleVerdict(fact, "rejected")}
      />
    </>
  );
}
