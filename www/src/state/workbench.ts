/** Whether the page shows the tools for correcting and inspecting, or only the model's result. */

import { computed } from "@preact/signals";
import { workbenchChoice } from "./preferences";
import { docs } from "./workspace";

export const isWorkbenchOpen = computed(() =>
  workbenchChoice.value === "automatic" ? docs.value.size > 0 : workbenchChoice.value === "open",
);

export function setWorkbenchOpen(open: boolean): void {
  workbenchChoice.value = open ? "open" : "closed";
}
