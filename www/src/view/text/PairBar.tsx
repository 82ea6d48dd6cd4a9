import { askForEnd, swapPair } from "../../state/fact-commands";
import { pair } from "../../state/selection";
import { entityByKey } from "../../state/workspace";
import { Button } from "../parts/Button";
import { Icon } from "../parts/Icon";

export function PairBar() {
  const chosen = pair.value;
  if (!chosen) return null;
  const picker = (end: "head" | "tail") => (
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
