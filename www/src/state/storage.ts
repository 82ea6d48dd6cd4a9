/** Whether the browser has promised to keep what the page saves. */

import { computed, effect, signal } from "@preact/signals";
import { docs } from "./workspace";

/** Null until the browser has answered. */
export const isPersistent = signal<boolean | null>(null);

/** Whether there is work that the browser may delete, as Safari does after seven idle days. */
export const isAtRisk = computed(() => isPersistent.value === false && docs.value.size > 0);

/** Some browsers put the request to the person, so it is made only for more than one document. */
export function watchPersistence(): void {
  const hasCorpus = computed(() => docs.value.size > 1);
  effect(() => void check(hasCorpus.value));
}

async function check(mayAsk: boolean): Promise<void> {
  try {
    isPersistent.value = await navigator.storage.persisted();
    if (mayAsk && !isPersistent.value) isPersistent.value = await navigator.storage.persist();
  } catch {
    // Over plain HTTP there is no `navigator.storage`.
    isPersistent.value = false;
  }
}
