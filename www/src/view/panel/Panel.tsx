import type { FunctionComponent } from "preact";
import { count } from "../../format";
import { distinctFacts, facts, showRestatements } from "../../state/facts";
import { sought } from "../../state/schema";
import { masking, tab, type Tab } from "../../state/selection";
import { isWorkbenchOpen } from "../../state/workbench";
import { currentKey } from "../../state/workspace";
import { lazy } from "../parts/lazy";
import { Switch } from "../parts/Switch";
import { Facts } from "./Facts";
import { Gold } from "./Gold";
import { Matrix } from "./Matrix";
import { RelationBar } from "./RelationBar";
import { Scores } from "./Scores";

const VIEWS: Record<Tab, [string, FunctionComponent]> = {
  facts: ["Facts", Facts],
  graph: ["Graph", lazy(async () => (await import("./Graph")).Graph)],
  pairs: ["Pairs", Matrix],
  scores: ["Scores", Scores],
  inside: ["Inside", lazy(async () => (await import("./Inside")).Inside)],
  gold: ["Gold", Gold],
};

function offeredTabs(): Tab[] {
  return isWorkbenchOpen.value ? (Object.keys(VIEWS) as Tab[]) : ["facts", "graph"];
}

function show(next: Tab): void {
  tab.value = next;
  masking.value = false;
}

function onKeyDown(event: KeyboardEvent): void {
  const tabs = offeredTabs();
  const step = { ArrowLeft: tabs.length - 1, ArrowRight: 1 }[event.key];
  const next = step && tabs[(tabs.indexOf(tab.value) + step) % tabs.length];
  if (!next) return;
  show(next);
  document.getElementById(`tab-${next}`)?.focus();
}

export function Panel() {
  const [, View] = VIEWS[tab.value];
  return (
    <section class="card panel" aria-label="Facts and their views">
      <div class="panel-head">
        <div class="tabs" role="tablist" onKeyDown={onKeyDown}>
          {offeredTabs().map((name) => (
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
        <RestatementSwitch />
      </div>
      {(tab.value === "facts" || tab.value === "graph") && <RelationBar />}
      <div id="view" class="view" role="tabpanel" aria-labelledby={`tab-${tab.value}`}>
        <View key={currentKey.value} />
      </div>
    </section>
  );
}

function RestatementSwitch() {
  const restated = facts.value.length - distinctFacts.value.length;
  if (isWorkbenchOpen.value || sought.value || restated === 0) return null;
  return (
    <Switch checked={showRestatements.value} onChange={(on) => (showRestatements.value = on)}>
      Show {count(restated, "restated fact")}
    </Switch>
  );
}
