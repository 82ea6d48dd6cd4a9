import type { Word } from "../document";
import { clueWords, heat, scaleEnd } from "../heat";
import type { Store } from "../state";
import { byId, el, fill } from "./dom";
import { percent } from "./format";

const TOP_CLUES = 5;

/** The heatmap's legend and its top clue words. */
export function mountKey(store: Store): void {
  const key = byId("key", HTMLElement);

  store.watch(["pair", "explanation"], ({ pair, explanation }) => {
    // While the next pair is scored the key keeps its room, so that the page does not jump.
    key.classList.toggle("pending", !explanation);
    if (pair && !explanation) return;
    key.hidden = !explanation?.passage;
    if (!explanation?.passage) return;

    const { words } = explanation;
    const end = scaleEnd(words);
    const clipped = words.some((word) => word.weight > end);
    const onMentions = words.reduce((sum, word) => sum + (word.in_mention ? word.weight : 0), 0);
    const clues = clueWords(words).slice(0, TOP_CLUES);

    fill(
      byId("clues", HTMLElement),
      clues.map((word) => clueItem(word, end)),
    );
    byId("ramp-end", HTMLElement).textContent = `${percent(end)}${clipped ? " or more" : ""}`;
    byId("ramp-note", HTMLElement).textContent =
      `Mentions hold ${percent(onMentions)} in all. ` +
      (clipped ? "The scale is cut short so that clue words show. " : "") +
      "Point at a word for its weight.";
  });
}

function clueItem({ text, weight }: Word, end: number): HTMLElement {
  const word = el("span", { class: "clue" }, text);
  word.style.setProperty("--heat", heat(weight, end).toFixed(3));
  return el("li", {}, word, " ", el("span", { class: "number" }, percent(weight)));
}
