import { loadReaders, loadRuntime } from "../download/files";
import { messageOf } from "../errors";
import { spawnWorker } from "../spawn";
import type { OnProgress, FileRequest, FileReply, Readers, Results } from "./protocol";
import workerUrl from "./worker.ts?worker&url";

/** Each request gets its own worker, so that it neither waits for the model nor leaves memory behind. */
export async function runFileRequest<R extends FileRequest>(
  request: R,
  signal: AbortSignal,
  onProgress: OnProgress,
): Promise<Results[R["type"]]> {
  const runtime = await loadRuntime(signal);
  const worker = await spawnWorker(workerUrl);
  try {
    signal.throwIfAborted();
    return await new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(new Error("It was cancelled.")));
      worker.onerror = (event) => reject(new Error(event.message || "A script did not load."));
      const sendReaders = (readers: Readers) => worker.postMessage(readers);
      worker.onmessage = ({ data }: MessageEvent<FileReply>) => {
        if (data.type === "progress") onProgress(data.done, data.total);
        else if (data.type === "needs-readers")
          void loadReaders(signal, onProgress).catch(messageOf).then(sendReaders);
        else if (data.type === "failure") reject(new Error(data.message));
        else resolve(data.result as Results[R["type"]]);
      };
      worker.postMessage([runtime, request]);
    });
  } finally {
    worker.terminate();
  }
}
