/** Choices about the page itself, which are no part of the work. */

import { effect, signal, type Signal } from "@preact/signals";

/** Without local storage, a preference lasts until the page is closed. */
function preference<T extends string>(name: string, values: [T, ...T[]]): Signal<T> {
  const key = `ncdre:${name}`;
  const attempt = <R>(use: () => R) => {
    try {
      return use();
    } catch {
      return null;
    }
  };
  const read = () => {
    const stored = attempt(() => localStorage.getItem(key));
    return values.find((value) => value === stored) ?? values[0];
  };
  const chosen = signal(read());
  // The event tells of a change made in another tab.
  addEventListener("storage", (event) => {
    if (event.key === key) chosen.value = read();
  });
  effect(() => {
    const { value } = chosen;
    attempt(() =>
      value === values[0] ? localStorage.removeItem(key) : localStorage.setItem(key, value),
    );
  });
  return chosen;
}

export const theme = preference("theme", ["system", "light", "dark"]);
/** Speech input can set off shortcuts of one letter. */
export const letterKeys = preference("letter-keys", ["on", "off"]);

/** Whether the box's content, and the text that was read last, are saved with the documents. */
export const savePastedText = preference("save-pasted-text", ["on", "off"]);

/** Until a person opens or closes the workbench, it is open if there is work to show. */
export const workbenchChoice = preference("workbench", ["automatic", "open", "closed"]);

export type DialogName =
  | "documents"
  | "graph"
  | "export"
  | "backup"
  | "model"
  | "labels"
  | "keys"
  | "storage"
  | "clear"
  | "device";

export const dialog = signal<DialogName | null>(null);

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

/** Switches between the system's theme and the other one. */
export function toggleTheme(): void {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  theme.value = theme.value === other ? "system" : other;
}
