import type { Actions } from "../actions";
import type { Entity, Fact } from "../document";
import type { Store } from "../state";
import { byId, el } from "./dom";
import { count } from "./format";

/** A long text has thousands of facts; they are added this many at a time. */
const BATCH = 200;

export function mountFacts(store: Store, actions: Actions): void {
  const list = byId("facts", HTMLOListElement);
  const more = byId("more-facts", HTMLButtonElement);
  const none = byId("no-facts", HTMLElement);
  let rows: { fact: Fact; button: HTMLButtonElement }[] = [];

  function addBatch(): void {
    const { relations = [], entities = [] } = store.state.extraction ?? {};
    for (const fact of relations.slice(rows.length, rows.length + BATCH)) {
      const button = factButton(fact, entities);
      button.addEventListener("click", () => actions.choose(fact));
      rows.push({ fact, button });
      list.append(el("li", {}, button));
    }
    const left = relations.length - rows.length;
    more.hidden = left === 0;
    more.textContent = `Show ${count(Math.min(left, BATCH), "more fact")}`;
    markChosen();
  }

  function markChosen(): void {
    for (const { fact, button } of rows) {
      const chosen = fact === store.state.pair;
      button.setAttribute("aria-current", String(chosen));
      button.tabIndex = chosen ? 0 : -1;
    }
    // The list is one tab stop; the arrow keys move within it.
    if (rows[0] && !rows.some(({ button }) => button.tabIndex === 0)) rows[0].button.tabIndex = 0;
  }

  list.addEventListener("keydown", (event) => {
    const at = rows.findIndex(({ button }) => button === event.target);
    const moves = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: rows.length - 1 };
    if (!(event.key in moves)) return;
    event.preventDefault();
    const button = rows[moves[event.key as keyof typeof moves]]?.button;
    button?.focus();
    button?.click();
  });

  more.addEventListener("click", () => {
    const firstNew = rows.length;
    addBatch();
    rows[firstNew]?.button.focus();
  });

  store.watch(["extraction"], ({ extraction }) => {
    rows = [];
    list.replaceChildren();
    addBatch();
    none.hidden = rows.length > 0;
    none.textContent =
      extraction && rows.length === 0 ? whyNoFacts(extraction.entities.length) : "";
    byId("score-title", HTMLElement).hidden = rows.length === 0;
  });
  store.watch(["pair"], markChosen);
}

function factButton(fact: Fact, entities: Entity[]): HTMLButtonElement {
  const name = (index: number) => el("b", {}, entities[index]?.name ?? "");
  const relation = el("span", { class: "relation" }, fact.label);
  return el(
    "button",
    { type: "button", class: "fact", "data-relation": fact.relation, "data-score": fact.score },
    el("span", { class: "claim" }, name(fact.head), " ", relation, " ", name(fact.tail)),
    el("span", { class: "number" }, fact.score.toFixed(2)),
  );
}

function whyNoFacts(entities: number): string {
  if (entities === 0) {
    return "No entity was found. Facts join people, organisations, places, dates and other named things.";
  }
  if (entities === 1) return "Only one entity was found, and a fact needs two.";
  return "No fact passed its threshold. Choose any head and tail to see how close they came.";
}
