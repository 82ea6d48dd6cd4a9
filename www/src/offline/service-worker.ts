/** Keeps the page's own files for use offline. The page caches the model and the wasm itself. */

import type { Release } from "./release";

declare const self: ServiceWorkerGlobalScope;
/** The build defines this constant. */
declare const RELEASE: Release;

const release = RELEASE;
const PREFIX = `ncdre-page:${new URL(self.registration.scope).pathname}:`;
const NETWORK_PATIENCE_MS = 3000;

const absolute = (file: string) => new URL(file, self.registration.scope).href;
const HOME = absolute("./");

async function releaseCaches(): Promise<string[]> {
  return (await caches.keys()).filter((name) => name.startsWith(PREFIX));
}

async function install(): Promise<void> {
  const cache = await caches.open(PREFIX + release.id);
  await cache.addAll([new Request(HOME, { cache: "no-cache" }), ...release.files.map(absolute)]);
  await self.skipWaiting();
}

/** The previous release stays cached, for the tabs that still run it. */
async function activate(): Promise<void> {
  const earlier = (await releaseCaches()).filter((name) => name !== PREFIX + release.id);
  await Promise.all(earlier.slice(0, -1).map((name) => caches.delete(name)));
  await self.clients.claim();
  for (const client of await self.clients.matchAll()) client.postMessage(release);
}

async function isAnyCached(files: string[]): Promise<boolean> {
  return (await Promise.all(files.map((file) => caches.match(absolute(file))))).some(Boolean);
}

/** Returns this release's page, unless its model is still to be fetched and an earlier page can run. */
async function cachedHome(): Promise<Response | undefined> {
  const pinned = await Promise.all(release.pinned.map(isAnyCached));
  const earlier = (await releaseCaches()).find((name) => name !== PREFIX + release.id);
  const cacheName = pinned.every(Boolean) || !earlier ? PREFIX + release.id : earlier;
  return caches.match(HOME, { cacheName, ignoreVary: true });
}

/** Uses the network if it answers soon, so that a reload always brings the newest release. */
async function home(request: Request): Promise<Response> {
  const fetched = fetch(request, { cache: "no-cache" });
  const soon = await Promise.race([
    fetched.catch(() => undefined),
    new Promise<undefined>((resolve) => setTimeout(resolve, NETWORK_PATIENCE_MS)),
  ]);
  return soon && soon.status < 500 ? soon : ((await cachedHome()) ?? fetched);
}

self.addEventListener("install", (event) => event.waitUntil(install()));
self.addEventListener("activate", (event) => event.waitUntil(activate()));
self.addEventListener("fetch", (event) => {
  const { request } = event;
  const { origin, pathname } = new URL(request.url);
  const address = origin + pathname;
  if (request.mode === "navigate" && [HOME, absolute("index.html")].includes(address)) {
    event.respondWith(home(request));
  } else if (address.startsWith(absolute("assets/")) && /\.(js|css|svg)$/.test(address)) {
    // These names hold a hash of their content, so any cached copy is right.
    event.respondWith(
      caches.match(address, { ignoreVary: true }).then((kept) => kept ?? fetch(request)),
    );
  }
});
