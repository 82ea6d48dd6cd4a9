import { computed } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { LOWEST_SCORE } from "../../engine/input";
import { shorten } from "../../format";
import { entitiesInTextOrder, facts } from "../../state/facts";
import { choosePair, pair } from "../../state/selection";
import { current, prediction } from "../../state/workspace";
import { candidatesOf } from "../../work/facts";
import type { KeyedEntity } from "../../work/doc";
import { Button } from "../parts/Button";
import { Icon } from "../parts/Icon";
import { bringIntoView } from "../parts/scroll";
import { hueOf } from "../parts/Tag";

/** Every DocRED document fits on one page. */
const PAGE = 42;
const HEADINGS_PX = 120;

interface Cell {
  best?: { label: string; score?: number };
  mark?: "predicted" | "confirmed" | "rejected";
}

const MARKS = [undefined, "rejected", "predicted", "confirmed"];

const cells = computed(() => {
  const all = new Map<string, Cell>();
  const cellOf = (head: string, tail: string) => {
    const cell = all.get(`${head} ${tail}`) ?? {};
    all.set(`${head} ${tail}`, cell);
    return cell;
  };
  for (const claim of current.value ? candidatesOf(current.value, prediction.value) : []) {
    const cell = cellOf(claim.head, claim.tail);
    if ((claim.score ?? 0) > (cell.best?.score ?? -1)) cell.best = claim;
  }
  for (const { head, tail, status } of facts.value) {
    const cell = cellOf(head, tail);
    if (MARKS.indexOf(status) > MARKS.indexOf(cell.mark)) cell.mark = status;
  }
  return all;
});

/** Every head against every tail, shaded by the pair's best score. */
export function Matrix() {
  const all = entitiesInTextOrder.value;
  const table = useRef<HTMLTableElement>(null);
  const [row = 0, column = 0] = [pair.value?.head, pair.value?.tail].map((key) =>
    all.findIndex((it) => it.key === key),
  );
  const startOf = (index: number) => Math.max(0, index - (index % PAGE));
  const [top, setTop] = useState(startOf(row));
  const [left, setLeft] = useState(startOf(column));
  const heads = useMemo(() => all.slice(top, top + PAGE), [all, top]);
  const tails = useMemo(() => all.slice(left, left + PAGE), [all, left]);
  const hadFocus = table.current?.contains(document.activeElement);

  useLayoutEffect(() => {
    setTop(startOf(row));
    setLeft(startOf(column));
  }, [row, column]);
  useLayoutEffect(() => {
    if (hadFocus) table.current?.querySelector<HTMLElement>("[aria-current=true]")?.focus();
  });

  useLayoutEffect(() => {
    const [cell, scroller] = [
      table.current?.querySelector("[aria-current=true]"),
      table.current?.parentElement,
    ];
    if (cell && scroller) bringIntoView(scroller, cell.getBoundingClientRect(), HEADINGS_PX);
  }, [row, column, top, left]);

  function onKeyDown(event: KeyboardEvent): void {
    const [down, right] =
      { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ??
      [];
    if (down === undefined || right === undefined) return;
    event.preventDefault();
    const steps = row + down === column + right ? 2 : 1;
    const [head, tail] = [all[row + steps * down], all[column + steps * right]];
    if (head && tail) choosePair({ head: head.key, tail: tail.key });
  }

  if (all.length < 2) return <p class="plain-answer">A pair needs two entities.</p>;
  return (
    <>
      <div class="filters">
        <p class="note">
          Heads go down and tails across. A cell is shaded by its best score, and blank if that is
          under {LOWEST_SCORE} or the pair is not scored. A dot is a fact.
        </p>
        {all.length > PAGE && (
          <Pager name="heads" start={top} total={all.length} onChange={setTop} />
        )}
        {all.length > PAGE && (
          <Pager name="tails" start={left} total={all.length} onChange={setLeft} />
        )}
      </div>
      <div class="scroller" tabIndex={0} role="group" aria-label="Pairs">
        <table ref={table} id="matrix" class="matrix" onKeyDown={onKeyDown}>
          <thead>
            <tr>
              <td />
              {tails.map((tail, index) => (
                <th
                  key={tail.key}
                  scope="col"
                  data-hue={hueOf(tail.type)}
                  data-chosen={left + index === column}
                >
                  <span>{shorten(tail.name, 16)}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {heads.map((head, index) => (
              <Row
                key={head.key}
                head={head}
                tails={tails}
                chosenTail={top + index === row ? pair.value?.tail : undefined}
              />
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

function Row({
  head,
  tails,
  chosenTail,
}: {
  head: KeyedEntity;
  tails: KeyedEntity[];
  chosenTail: string | undefined;
}) {
  return (
    <tr>
      <th scope="row" data-hue={hueOf(head.type)} data-chosen={chosenTail !== undefined}>
        {shorten(head.name, 16)}
      </th>
      {tails.map((tail) => {
        if (tail === head) return <td key={tail.key} class="diagonal" />;
        const { best, mark } = cells.value.get(`${head.key} ${tail.key}`) ?? {};
        const name = `${head.name} → ${tail.name}${best ? `: ${best.label} ${best.score?.toFixed(2) ?? ""}` : ""}`;
        return (
          <td key={tail.key}>
            <button
              type="button"
              title={name}
              aria-label={name}
              aria-current={tail.key === chosenTail}
              tabIndex={tail.key === chosenTail ? 0 : -1}
              data-mark={mark}
              style={{ "--score": best?.score ?? 0 }}
              onClick={() => choosePair({ head: head.key, tail: tail.key })}
            >
              {mark && mark !== "predicted" && (
                <Icon name={mark === "confirmed" ? "accept" : "close"} />
              )}
            </button>
          </td>
        );
      })}
    </tr>
  );
}

function Pager({
  name,
  start,
  total,
  onChange,
}: {
  name: string;
  start: number;
  total: number;
  onChange: (start: number) => void;
}) {
  return (
    <div class="pager note number">
      <Button
        icon="left"
        label={`Earlier ${name}`}
        disabled={start === 0}
        onClick={() => onChange(start - PAGE)}
      />
      {name} {start + 1}–{Math.min(start + PAGE, total)} of {total}
      <Button
        icon="right"
        label={`Later ${name}`}
        disabled={start + PAGE >= total}
        onClick={() => onChange(start + PAGE)}
      />
    </div>
  );
}
