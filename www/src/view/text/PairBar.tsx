import { askForEntity } from "../../state/picker";
import { choosePair, pair } from "../../state/selection";
import { entityByKey } from "../../state/workspace";
import { Button } from "../parts/Button";
import { Icon } from "../parts/Icon";

type End = "head" | "tail";

export function swapPair(): void {
  if (pair.value) choosePair({ head: pair.value.tail, tail: pair.value.head });
}

export function askForEnd(end: End): void {
  const chosen = pair.value;
  if (!chosen) return;
  askForEntity(`Choose the ${end}`, null, (key) => {
    const next = { head: chosen.head, tail: chosen.tail, [end]: key };
    // Picking the entity that is on the other side turns the pair round.
    if (next.head === next.tail) swapPair();
    else choosePair(next);
  });
}

export function PairBar() {
  const chosen = pair.value;
  if (!chosen) return null;
  const picker = (end: End) => (
    <button
      id={end}
      type="button"
      class="end"
      aria-haspopup="dialog"
      onClick={() => askForEnd(end)}
    >
      <span class="caption">{end}</span> <b>{entityByKey.value.get(chosen[end])?.name}</b>
      <Icon name="down" />
    </button>
  );
  return (
    <div id="pair" class="card-head pair">
      {picker("head")}
      <Button icon="swap" label="Swap head and tail" shortcut="W" onClick={swapPair} />
      {picker("tail")}
    </div>
  );
}
