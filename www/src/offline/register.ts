import { signal } from "@preact/signals";
import type { Release } from "./release";

export const newerRelease = signal(false);

const CHECK_EVERY_MS = 3_600_000;

/** Where there is no service worker, as over plain HTTP, the page works online only. */
export async function goOffline(entry: string): Promise<void> {
  if (!("serviceWorker" in navigator)) return;
  navigator.serviceWorker.onmessage = ({ data }: MessageEvent<Release>) => {
    newerRelease.value = !data.files.some((file) => entry.endsWith(file));
  };
  const registration = await navigator.serviceWorker
    .register("service-worker.js")
    .catch(() => null);
  // A failed check only means that the network is down.
  const check = () => void registration?.update().catch(() => undefined);
  setInterval(check, CHECK_EVERY_MS);
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) check();
  });
}
