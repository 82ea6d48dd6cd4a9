import { releaseBytes } from "../release-bytes";
import { Watchdog } from "../watchdog";

/** A file whose content was fixed when the site was built. */
export interface PinnedFile {
  /** The addresses of its parts, in order. The first is also its key in the cache. */
  urls: [string, ...string[]];
  sha256: string;
  size: number;
}

export type Bytes = Uint8Array<ArrayBuffer>;

const STALL_SECONDS = 60;

/** Files that once gave wrong bytes, which the HTTP cache may still hold. */
const distrusted = new Set<PinnedFile>();

/** Returns what is wrong with `bytes` as the content of `file`, or null if nothing is. */
export async function findDamage(file: PinnedFile, bytes: Bytes): Promise<string | null> {
  if (bytes.length < file.size) return `it ends after ${bytes.length} of ${file.size} bytes`;
  // Plain HTTP from another machine has no Web Crypto. It has no Cache API either, so bytes that
  // were not hashed are never kept.
  if (!isSecureContext) return null;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  const hex = Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return hex === file.sha256 ? null : "its SHA-256 is not the expected one";
}

/** Downloads and checks `file`. `onProgress` gets the number of bytes so far. */
export async function fetchChecked(
  file: PinnedFile,
  signal: AbortSignal,
  onProgress: (done: number) => void,
): Promise<Bytes> {
  const own = new AbortController();
  const watchdog = new Watchdog(() => own.abort(new Error("the connection stalled")));
  const abort = () => own.abort(signal.reason);
  signal.throwIfAborted();
  signal.addEventListener("abort", abort);
  try {
    const cache = distrusted.has(file) ? "reload" : "default";
    const whole = new Uint8Array(file.size);
    let length = 0;
    for (const url of file.urls) {
      watchdog.allow(STALL_SECONDS);
      const response = await fetch(url, { cache, signal: own.signal });
      if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
      const reader = response.body.getReader();
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        if (length + chunk.value.length > file.size) {
          throw new Error(`it is longer than ${file.size} bytes`);
        }
        whole.set(chunk.value, length);
        length += chunk.value.length;
        releaseBytes(chunk.value);
        watchdog.allow(STALL_SECONDS);
        onProgress(length);
      }
    }
    const bytes = whole.subarray(0, length);
    const damage = await findDamage(file, bytes);
    if (damage) throw new Error(damage);
    return bytes;
  } catch (error) {
    if (!signal.aborted) distrusted.add(file);
    abort();
    throw error;
  } finally {
    watchdog.stop();
    signal.removeEventListener("abort", abort);
  }
}
