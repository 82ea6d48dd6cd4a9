/** The model in use, and the worker that runs it. */

import { computed, signal } from "@preact/signals";
import bundled from "virtual:bundled";
import pinned from "virtual:pinned/model";
import type { ModelInfo } from "../json.generated";
import { loadFiles } from "../download/files";
import { findAdapter } from "../engine/gpu";
import type { PoolOptions } from "../engine/pool";
import type { Backend, Progress } from "../engine/protocol";
import { Reader } from "../engine/reader";
import workerUrl from "../engine/worker.ts?worker&url";
import { spawnWorker } from "../spawn";

export interface Model {
  id: string;
  info: ModelInfo;
  /** Only a person's own model has a file. */
  file?: { name: string; bytes: Blob };
}

export const BUNDLED: Model = { id: pinned.sha256, info: bundled.info };

export const ownModel = signal<Model | null>(null);
/** Whether the person has gone back to the bundled model, while their own is kept. */
export const bundledChosen = signal(false);
export const model = computed(() => (bundledChosen.value ? BUNDLED : (ownModel.value ?? BUNDLED)));
export const backend = signal<Backend | null>(null);
/** False on a phone until the person agrees to the download. */
export const mayDownload = signal(true);
export const download = signal<Progress | null>(null);

/** The wasm adds a few megabytes to the model, and how many depends on the server's compression. */
export const DOWNLOAD_MB = Math.ceil(pinned.size / 1e7) * 10;

/** Only the bundled model has been measured. */
export const accuracy = computed(() => (model.value.file ? null : bundled.accuracy));

export const knownRelations = computed(
  () => new Set(model.value.info.relations.map((it) => it.id)),
);

/** Each worker holds its own copy of the model. */
const MAX_CPU_WORKERS = 4;

const query = new URLSearchParams(location.search);
const asked = query.get("backend");
let downloading = new AbortController();
let running: { model: Model; reader: Reader } | null = null;

const backends = new WeakMap<Reader, Backend>();

/** How workers are started, for a person's own model or else the bundled one. */
export function workerOptions(bytes: Blob | null): Omit<PoolOptions, "onBackend"> {
  const cores = typeof navigator === "undefined" ? 1 : navigator.hardwareConcurrency;
  return {
    preference: asked === "cpu" || asked === "webgpu" ? asked : "auto",
    cpuWorkers: Math.min(cores, Math.max(1, Number(query.get("workers")) || MAX_CPU_WORKERS)),
    // A download outlasts a request, so that a new text does not restart it.
    load: () =>
      loadFiles(bytes, downloading.signal, (progress) => (download.value = progress)).finally(
        () => (download.value = null),
      ),
    spawn: () => spawnWorker(workerUrl),
    findAdapter,
  };
}

export function newReader(bytes: Blob | null): Reader {
  const made: Reader = new Reader({
    ...workerOptions(bytes),
    onBackend: (chosen) => {
      backends.set(made, chosen);
      // A model that is only being tried says nothing about the one in use.
      if (running?.reader === made) backend.value = chosen;
    },
  });
  return made;
}

/** Returns the reader of the model in use. */
export function reader(): Reader {
  const wanted = model.peek();
  return running?.model === wanted
    ? running.reader
    : use(wanted, newReader(wanted.file?.bytes ?? null));
}

/** Makes `nextReader` the one in use, and ends the previous model's worker. */
export function use(next: Model, nextReader: Reader): Reader {
  running?.reader.close();
  running = { model: next, reader: nextReader };
  backend.value = backends.get(nextReader) ?? null;
  return nextReader;
}

export function stopDownload(): void {
  downloading.abort();
  downloading = new AbortController();
}
