import model from "virtual:pinned/model";
import runtime from "virtual:pinned/runtime";
import type { Files, Progress } from "../engine/protocol";
import { messageOf } from "../errors";
import { evictAllBut, readCached, writeCached } from "./cache";
import { fetchChecked, type Bytes, type PinnedFile } from "./fetch";

/** The wasm runtime and the model, from the cache or else the network, checked either way. */
export async function loadFiles(
  signal: AbortSignal,
  onProgress: (progress: Progress) => void,
): Promise<Files> {
  const total = runtime.size + model.size;

  async function load(file: PinnedFile, before: number): Promise<Bytes> {
    const cached = await readCached(file);
    if (cached) return cached;
    const report = (done: number) => onProgress({ stage: "download", done: before + done, total });
    report(0);
    try {
      const bytes = await fetchChecked(file, signal, report);
      await writeCached(file, bytes);
      return bytes;
    } catch (cause) {
      throw new Error(`The ${file.name} file did not download properly: ${messageOf(cause)}.`, {
        cause,
      });
    }
  }

  // Evict first: the space may be needed.
  await evictAllBut([runtime, model]);
  return { runtime: await load(runtime, 0), model: await load(model, runtime.size) };
}
