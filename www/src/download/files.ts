import model from "virtual:pinned/model";
import readers from "virtual:pinned/readers";
import relaxedRuntime from "virtual:pinned/relaxed-runtime";
import plainRuntime from "virtual:pinned/runtime";
import type { Files, Progress } from "../engine/protocol";
import { messageOf } from "../errors";
import { hasRelaxedSimd } from "../relaxed-simd";
import { releaseBytes } from "../release-bytes";
import { evictAllBut, isCached, readCached, writeCached } from "./cache";
import { fetchChecked, type Bytes, type PinnedFile } from "./fetch";

/** Files that the cache would not take. A browser can move a blob out of memory. */
const uncached = new Map<PinnedFile, Blob>();
let compiled: WebAssembly.Module | undefined;
let evicted: Promise<void> | undefined;
let compiledReaders: WebAssembly.Module | undefined;

/** Loads the wasm runtime and a model: `own`, or else the one that the site was built with. */
export async function loadFiles(
  own: Blob | null,
  signal: AbortSignal,
  onProgress: (progress: Progress) => void,
): Promise<Files> {
  const received = new Map<PinnedFile, number>();
  const reporter = (file: PinnedFile) => (bytes: number) => {
    received.set(file, bytes);
    const progress: Progress = { stage: "download", done: 0, total: 0 };
    for (const [{ size }, done] of received) {
      progress.done += done;
      progress.total += size;
    }
    onProgress(progress);
  };
  const runtime = await runtimeFile();
  // Evict first, since the space may be needed, and only once, since a newer release may come later.
  await (evicted ??= evictAllBut([runtime, model, readers]));
  const module = loadRuntime(signal, reporter(runtime));
  const bytes = own ? bytesOf(own) : load(model, signal, reporter(model));
  // Neither may still be running, and reporting, once the other's failure is shown.
  await Promise.allSettled([module, bytes]);
  return { runtime: await module, model: await bytes };
}

/** The runtime is compiled once, and shared by every worker. */
export async function loadRuntime(
  signal: AbortSignal,
  onProgress: (bytes: number) => void = () => undefined,
): Promise<WebAssembly.Module> {
  if (!compiled) {
    const bytes = await load(await runtimeFile(), signal, onProgress);
    compiled = await WebAssembly.compile(bytes);
    releaseBytes(bytes);
  }
  return compiled;
}

/** Loads the readers of web pages, PDF, Word, Excel and e-mail, which most visits never need. */
export async function loadReaders(
  signal: AbortSignal,
  onProgress: (done: number, total: number) => void,
): Promise<WebAssembly.Module> {
  const report = (bytes: number) => onProgress(bytes, readers.size);
  return (compiledReaders ??= await WebAssembly.compile(await load(readers, signal, report)));
}

/** A browser that gains relaxed SIMD keeps the file that it has, since it may be offline. */
async function runtimeFile(): Promise<PinnedFile> {
  return hasRelaxedSimd() && !(await isCached(plainRuntime)) ? relaxedRuntime : plainRuntime;
}

export function isModelCached(): Promise<boolean> {
  return isCached(model);
}

/** Loads a file from the cache or else the network, and checks it either way. */
async function load(
  file: PinnedFile,
  signal: AbortSignal,
  onProgress: (bytes: number) => void,
): Promise<Bytes> {
  const blob = uncached.get(file);
  const kept = await (blob ? bytesOf(blob) : readCached(file));
  if (kept) return kept;
  onProgress(0);
  try {
    const bytes = await fetchChecked(file, signal, onProgress);
    if (!(await writeCached(file, bytes))) uncached.set(file, new Blob([bytes]));
    return bytes;
  } catch (cause) {
    throw new Error(describeFailure(file, cause), { cause });
  }
}

function describeFailure(file: PinnedFile, cause: unknown): string {
  // `fetch` reports every failure of the network as a TypeError, in words that help nobody.
  if (cause instanceof TypeError) {
    const name = file === readers ? "reader of such files" : "model";
    return `The ${name} could not be downloaded. Check your connection: it is needed only this once.`;
  }
  const name = file === model ? "model" : "program";
  return `The ${name} file did not download properly: ${messageOf(cause)}.`;
}

async function bytesOf(blob: Blob): Promise<Bytes> {
  return new Uint8Array(await blob.arrayBuffer());
}
