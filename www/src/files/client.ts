import { loadRuntime } from "../download/files";
import { spawnWorker } from "../spawn";
import type { OnProgress, Order, Report, Results } from "./protocol";
import workerUrl from "./worker.ts?worker&url";

/** Each order gets its own worker, so that it neither waits for the model nor leaves memory behind. */
export async function carryOut<O extends Order>(
  order: O,
  signal: AbortSignal,
  onProgress: OnProgress,
): Promise<Results[O["type"]]> {
  const runtime = await loadRuntime(signal);
  const worker = await spawnWorker(workerUrl);
  try {
    signal.throwIfAborted();
    return await new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(new Error("It was cancelled.")));
      worker.onerror = (event) => reject(new Error(event.message || "A script did not load."));
      worker.onmessage = ({ data }: MessageEvent<Report>) => {
        if (data.type === "progress") onProgress(data.done, data.total);
        else if (data.type === "failure") reject(new Error(data.message));
        else resolve(data.result as Results[O["type"]]);
      };
      worker.postMessage([runtime, order]);
    });
  } finally {
    worker.terminate();
  }
}
