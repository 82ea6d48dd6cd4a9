import type { Explanation, Extraction, ModelInfo, Pair } from "../document";
import { messageOf } from "../errors";
import { Connection, type WorkerLike } from "./connection";
import type { Backend, Files, Preference, Progress } from "./protocol";

/** A software adapter takes minutes for a step that takes a CPU a second. */
const SOFTWARE_PATIENCE_SECONDS = 900;

/** An abandoned extraction gets this long to finish, which is cheaper than a new worker. */
const GRACE_MS = 2000;

export interface ReaderOptions {
  preference: Preference;
  spawn: () => WorkerLike;
  onBackend: (backend: Backend) => void;
  onModel: (model: ModelInfo) => void;
}

export interface Job {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
}

/**
 * The engine as the page sees it. Jobs run in turn, and one that was aborted rejects. A worker that
 * fails on the GPU is replaced by one on the CPU, for good, and its job runs again.
 */
export class Reader {
  #connection: Connection | null = null;
  /** The text whose encoding the current worker holds. */
  #held: string | null = null;
  /** Set once the CPU is settled on. */
  #cpu: Backend | null;
  #gpuFailed = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly files: Files,
    private readonly options: ReaderOptions,
  ) {
    const forced = options.preference === "cpu";
    this.#cpu = forced ? { kind: "cpu", reason: "the address asks for it" } : null;
  }

  extract(text: string, job: Job): Promise<Extraction> {
    return this.#enqueue(job, (connection) => this.#extract(connection, text, job));
  }

  /**
   * A new worker has to read the text again. Should it find other entities, the pair's indices mean
   * nothing to it, and the answer is its extraction.
   */
  explain(shown: Extraction, pair: Pair, job: Job): Promise<Explanation | Extraction> {
    return this.#enqueue(job, async (connection) => {
      if (this.#held !== shown.text) {
        const again = await this.#extract(connection, shown.text, job);
        if (JSON.stringify(again.entities) !== JSON.stringify(shown.entities)) return again;
      }
      return connection.call({ type: "explain", pair });
    });
  }

  #enqueue<T>(job: Job, work: (connection: Connection) => Promise<T>): Promise<T> {
    const result = this.#queue.then(() => this.#run(job, work));
    this.#queue = result.catch(() => undefined);
    return result;
  }

  async #run<T>(job: Job, work: (connection: Connection) => Promise<T>): Promise<T> {
    for (;;) {
      job.signal.throwIfAborted();
      const gpuHadFailed = this.#gpuFailed;
      try {
        const connection = this.#connection?.open ? this.#connection : await this.#start(job);
        job.signal.throwIfAborted();
        const result = await work(connection);
        job.signal.throwIfAborted();
        return result;
      } catch (cause) {
        job.signal.throwIfAborted();
        const fellBack = this.#gpuFailed && !gpuHadFailed;
        if (!fellBack) throw new Error(`The model could not run: ${messageOf(cause)}`, { cause });
      }
    }
  }

  async #start(job: Job): Promise<Connection> {
    const { preference, spawn, onBackend, onModel } = this.options;
    job.onProgress({ stage: "start", done: 0, total: 0 });
    const connection = new Connection(spawn(), (message) => {
      if (this.#cpu) return;
      this.#gpuFailed = true;
      this.#cpu = { kind: "cpu", reason: `WebGPU failed: ${message}` };
      onBackend(this.#cpu);
    });
    this.#connection = connection;
    this.#held = null;

    const allowSoftware = preference === "webgpu";
    const backend = this.#cpu ?? (await connection.call({ type: "choose", allowSoftware }));
    if (backend.kind === "cpu") {
      this.#cpu = backend;
    } else if (backend.software) {
      connection.patienceSeconds = SOFTWARE_PATIENCE_SECONDS;
    }
    // The files are copied, not transferred: the next worker will need them too.
    onModel(await connection.call({ type: "start", files: this.files, backend: backend.kind }));
    onBackend(backend);
    return connection;
  }

  async #extract(connection: Connection, text: string, job: Job): Promise<Extraction> {
    // Running wasm cannot be interrupted, so the only way to stop it is to end the worker.
    let timer: ReturnType<typeof setTimeout> | undefined;
    const abandon = () => (timer = setTimeout(() => connection.close(), GRACE_MS));
    job.signal.addEventListener("abort", abandon);
    try {
      job.onProgress({ stage: "entities", done: 0, total: 0 });
      const extraction = await connection.call({ type: "extract", text }, job.onProgress);
      // Until its caller has seen this extraction, indices into an earlier one may not fit it.
      this.#held = job.signal.aborted ? null : text;
      return extraction;
    } finally {
      job.signal.removeEventListener("abort", abandon);
      clearTimeout(timer);
    }
  }
}
