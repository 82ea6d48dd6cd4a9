import type { Store } from "../state";
import { byId } from "./dom";
import { percent } from "./format";

const MARGIN = 8;

/** A word's exact weight, on hover or on a tap. */
export function mountTooltip(store: Store): void {
  const tooltip = byId("tooltip", HTMLElement);
  const hide = () => (tooltip.hidden = true);

  document.addEventListener("pointerover", ({ target }) => {
    hide();
    if (!(target instanceof HTMLElement) || target.dataset.weight === undefined) return;
    tooltip.textContent = `${percent(Number(target.dataset.weight), 3)} of the attention`;
    tooltip.hidden = false;
    const word = target.getBoundingClientRect();
    const centred = word.left + (word.width - tooltip.offsetWidth) / 2;
    const furthest = document.documentElement.clientWidth - tooltip.offsetWidth - MARGIN;
    tooltip.style.left = `${Math.max(MARGIN, Math.min(centred, furthest))}px`;
    tooltip.style.top = `${word.top - tooltip.offsetHeight - MARGIN}px`;
  });
  document.addEventListener("scroll", hide, { capture: true, passive: true });
  document.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") hide();
  });
  store.watch(["explanation"], hide);
}
