/** The cache only saves a download, so none of its failures (no API, no space) reaches the caller. */

import { findDamage, type Bytes, type PinnedFile } from "./fetch";

const CHUNK_BYTES = 2 ** 20;

async function withCache<T>(use: (cache: Cache) => Promise<T>): Promise<T | null> {
  try {
    // Each path has its own cache, so that two copies of the site on one origin do not evict each other.
    return await use(await caches.open(`ncdre:${new URL(".", location.href).pathname}`));
  } catch {
    return null;
  }
}

/** Returns the cached content of `file`, if it is there and intact. A damaged entry is dropped. */
export function readCached(file: PinnedFile): Promise<Bytes | null> {
  return withCache(async (cache) => {
    const response = await cache.match(file.urls[0]);
    if (!response) return null;
    const bytes = new Uint8Array(await response.arrayBuffer());
    if (!(await findDamage(file, bytes))) return bytes;
    await cache.delete(file.urls[0]);
    return null;
  });
}

export async function isCached(file: PinnedFile): Promise<boolean> {
  return Boolean(await withCache((cache) => cache.match(file.urls[0])));
}

/** Returns whether the cache took the file. */
export async function writeCached(file: PinnedFile, checked: Bytes): Promise<boolean> {
  const kept = await withCache(async (cache) => {
    await cache.put(file.urls[0], new Response(streamOf(checked)));
    return true;
  });
  return kept ?? false;
}

/** Given the bytes themselves, a response would keep a whole copy of them in the tab. */
function streamOf(bytes: Bytes): ReadableStream<Bytes> {
  let sent = 0;
  return new ReadableStream({
    pull(output) {
      output.enqueue(bytes.subarray(sent, (sent += CHUNK_BYTES)));
      if (sent >= bytes.length) output.close();
    },
  });
}

/** Drops the files of earlier releases. */
export async function evictAllBut(files: PinnedFile[]): Promise<void> {
  const wanted = files.map((file) => new URL(file.urls[0], location.href).href);
  await withCache(async (cache) => {
    for (const key of await cache.keys()) {
      if (!wanted.includes(key.url)) await cache.delete(key);
    }
  });
}
