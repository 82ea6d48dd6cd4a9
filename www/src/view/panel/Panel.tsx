import type { FunctionComponent } from "preact";
import { masking, tab, type Tab } from "../../state/selection";
import { currentKey } from "../../state/workspace";
import { lazy } from "../parts/lazy";
import { Facts } from "./Facts";
import { Gold } from "./Gold";
import { Matrix } from "./Matrix";
import { Scores } from "./Scores";

const VIEWS: Record<Tab, [string, FunctionComponent]> = {
  facts: ["Facts", Facts],
  graph: ["Graph", lazy(async () => (await import("./Graph")).Graph)],
  pairs: ["Pairs", Matrix],
  scores: ["Scores", Scores],
  inside: ["Inside", lazy(async () => (await import("./Inside")).Inside)],
  gold: ["Gold", Gold],
};
const TABS = Object.keys(VIEWS) as Tab[];

function show(next: Tab): void {
  tab.value = next;
  masking.value = false;
}

function onKeyDown(event: KeyboardEvent): void {
  const step = { ArrowLeft: TABS.length - 1, ArrowRight: 1 }[event.key];
  const next = step && TABS[(TABS.indexOf(tab.value) + step) % TABS.length];
  if (!next) return;
  show(next);
  document.getElementById(`tab-${next}`)?.focus();
}

export function Panel() {
  const [, View] = VIEWS[tab.value];
  return (
    <section class="card panel" aria-label="Facts and their views">
      <div class="tabs" role="tablist" onKeyDown={onKeyDown}>
        {TABS.map((name) => (
          <button
            key={name}
            id={`tab-${name}`}
            type="button"
            role="tab"
            aria-selected={name === tab.value}
            aria-controls="view"
            tabIndex={name === tab.value ? 0 : -1}
            onClick={() => show(name)}
          >
            {VIEWS[name][0]}
          </button>
        ))}
      </div>
      <div id="view" class="view" role="tabpanel" aria-labelledby={`tab-${tab.value}`}>
        <View key={currentKey.value} />
      </div>
    </section>
  );
}
