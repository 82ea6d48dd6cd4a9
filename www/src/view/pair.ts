import type { Actions } from "../actions";
import { THRESHOLD, type Score } from "../document";
import type { State, Store } from "../state";
import { byId, el, fill } from "./dom";

/** The choice of any head and tail, and what the model makes of them. */
export function mountPair(store: Store, actions: Actions): void {
  const heads = byId("head", HTMLSelectElement);
  const tails = byId("tail", HTMLSelectElement);
  const verdict = byId("verdict", HTMLElement);

  function choose(head: number, tail: number): void {
    const { extraction, pair } = store.state;
    if (!extraction || !pair) return;
    // Picking the entity that is on the other side turns the pair round.
    const chosen = head === tail ? { head: pair.tail, tail: pair.head } : { head, tail };
    const best = extraction.relations.find((f) => f.head === chosen.head && f.tail === chosen.tail);
    actions.choose(best ?? chosen);
  }

  for (const select of [heads, tails]) {
    select.addEventListener("change", () => choose(heads.selectedIndex, tails.selectedIndex));
  }
  byId("swap", HTMLButtonElement).addEventListener("click", () => {
    choose(tails.selectedIndex, heads.selectedIndex);
  });

  store.watch(["extraction"], ({ extraction }) => {
    const names = extraction?.entities.map((entity) => entity.name) ?? [];
    for (const select of [heads, tails])
      fill(
        select,
        names.map((name) => new Option(name)),
      );
  });

  store.watch(["pair"], ({ pair }) => {
    byId("pair", HTMLElement).hidden = verdict.hidden = !pair;
    heads.selectedIndex = pair?.head ?? -1;
    tails.selectedIndex = pair?.tail ?? -1;
  });

  store.watch(["pair", "explanation", "status"], (state) => fill(verdict, verdictOn(state)));
}

function verdictOn({ pair, explanation, status }: State): (Node | string)[] {
  if (!explanation) return [status.kind === "busy" ? "Scoring this pair…" : "Not scored."];
  const [best] = explanation.scores;
  if (!explanation.passage || !best) {
    return ["These two are too far apart to score: no passage of the text holds both."];
  }
  const chosen = (score: Score) => Number(score.relation === pair?.relation);
  const passed = explanation.scores
    .filter(({ score }) => score > THRESHOLD)
    .sort((a, b) => chosen(b) - chosen(a));
  if (passed.length === 0) return ["No fact from head to tail. The closest:", scoreTag(best)];
  return passed.map(scoreTag);
}

function scoreTag({ relation, label, score }: Score): HTMLElement {
  const kind = score > THRESHOLD ? "score passed" : "score";
  return el(
    "span",
    { class: kind, title: relation, "data-relation": relation, "data-score": score },
    el("b", {}, label),
    " ",
    el("span", { class: "number" }, score.toFixed(2)),
  );
}
