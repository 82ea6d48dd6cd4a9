import type { Actions } from "../actions";
import { EXAMPLES } from "../examples";
import { byId, el } from "./dom";

/** The text area and the examples. Reads the first example at once. */
export function mountComposer(actions: Actions): void {
  const form = byId("composer", HTMLFormElement);
  const input = byId("input", HTMLTextAreaElement);

  const examples = EXAMPLES.map(({ title, text }) => {
    const button = el("button", { type: "button" }, title);
    button.addEventListener("click", () => {
      input.value = text;
      read();
    });
    return { button, text };
  });
  byId("examples", HTMLElement).append(...examples.map(({ button }) => button));

  function markExample(): void {
    for (const { button, text } of examples) {
      button.setAttribute("aria-current", String(text === input.value));
    }
  }

  function read(): void {
    markExample();
    actions.read(input.value);
  }

  input.addEventListener("input", markExample);
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    read();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    read();
  });

  // The area may hold text already: typed before the script came, or restored after a reload.
  input.value ||= EXAMPLES[0].text;
  read();
}
