import type { ReadonlySignal } from "@preact/signals";

/** Makes the running effect run again when any of these changes. */
export function dependOn(...signals: ReadonlySignal<unknown>[]): unknown[] {
  return signals.map((signal) => signal.value);
}
