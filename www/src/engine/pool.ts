import { messageOf } from "../errors";
import { Connection, SOFTWARE_PATIENCE_SECONDS, type WorkerLike } from "./connection";
import type { Adapter } from "./gpu";
import type { Backend, Files, Jobs, Preference } from "./protocol";

/** A helper takes about as long to start as a third of this much work. */
export const TOKENS_PER_HELPER = 1500;
/** This many passages fill a GPU's batch. */
const JOBS_PER_GPU_BATCH = 12;

export interface PoolOptions {
  preference: Preference;
  /** The most workers that share a text on the CPU, the reader included. */
  cpuWorkers: number;
  /** Called for each new worker, which takes the bytes. */
  load: () => Promise<Files>;
  spawn: () => WorkerLike | Promise<WorkerLike>;
  findAdapter: (allowSoftware: boolean) => Promise<Adapter | string>;
  onBackend: (backend: Backend) => void;
}

/** The work on one text. */
interface Run {
  reader: Connection;
  waiting: { id: number; job: string }[];
  /** The size of the latest jobs. */
  tokens: number;
  helpers: Connection[];
  /** Helpers start one after another, since each needs most memory while it starts. */
  starting: Promise<void>;
  wantedHelpers: number;
}

/**
 * Hands a reader's jobs to the workers that are free: the reader itself, helpers for a long text, or
 * a GPU that has proved faster. The jobs of a helper or a GPU that fails go to the others.
 */
export class Pool {
  #run: Run | null = null;
  /** Every worker that the pool has started and not ended, but the GPU's. */
  readonly #helpers = new Set<Connection>();
  #gpu: Connection | null = null;
  #gpuState: "untried" | "starting" | "given up" | { minTokens: number };

  constructor(private readonly options: PoolOptions) {
    this.#gpuState = options.preference === "cpu" ? "given up" : "untried";
  }

  /** Says where work runs before a GPU has been tried. */
  announce(): void {
    const { preference, onBackend } = this.options;
    if (preference === "cpu") onBackend({ kind: "cpu", reason: "the address asks for it" });
    if (this.#gpuState !== "untried") return;
    onBackend({ kind: "cpu", reason: "a GPU is tried for longer work" });
  }

  add(reader: Connection, { first, jobs, tokens }: Jobs): void {
    const starting = Promise.resolve();
    this.#run ??= { reader, waiting: [], tokens, helpers: [], starting, wantedHelpers: 0 };
    this.#run.waiting.push(...jobs.map((job, index) => ({ id: first + index, job })));
    this.#run.tokens = tokens;
    if (this.options.preference === "webgpu") void this.#tryGpu(null);
    this.#dispatch();
  }

  /** Forgets the text. Its helpers end, since each holds a copy of the model. */
  rest(): void {
    this.#run = null;
    this.#endHelpers();
  }

  close(): void {
    this.rest();
    this.#gpuState = "given up";
    this.#gpu?.close();
  }

  #dispatch(): void {
    const [run, state] = [this.#run, this.#gpuState];
    if (!run || (state === "starting" && this.options.preference === "webgpu")) return;
    if (this.#gpu && typeof state === "object" && run.tokens >= state.minTokens) {
      this.#endHelpers();
      [run.helpers, run.wantedHelpers] = [[], 0];
      void this.#give(run, this.#gpu, JOBS_PER_GPU_BATCH);
      return;
    }
    for (const worker of [run.reader, ...run.helpers]) void this.#give(run, worker, 1);
    const wanted = Math.min(this.options.cpuWorkers - 1, run.tokens / TOKENS_PER_HELPER);
    for (; run.wantedHelpers + 1 <= wanted; run.wantedHelpers++) {
      run.starting = run.starting.then(() => this.#startHelper(run)).catch(() => undefined);
    }
  }

  async #give(run: Run, worker: Connection, count: number): Promise<void> {
    if (!worker.canWork || run.waiting.length === 0) return;
    const taken = run.waiting.splice(0, count);
    try {
      const { results, sample } = await worker.work(taken.map(({ job }) => job));
      taken.forEach(({ id }, index) => {
        const values = results[index];
        if (values && run === this.#run) run.reader.deliver(id, values);
      });
      if (sample) void this.#tryGpu(sample);
    } catch {
      run.waiting.unshift(...taken);
    }
    this.#dispatch();
  }

  /** A helper that cannot start is done without. */
  async #startHelper(run: Run): Promise<void> {
    const isWanted = () => run === this.#run && run.helpers.length < run.wantedHelpers;
    if (!isWanted()) return;
    const files = await this.options.load();
    const helper = new Connection(await this.options.spawn());
    this.#helpers.add(helper);
    if (!isWanted()) helper.close();
    await helper.call({ type: "start", files, role: "helper" });
    run.helpers.push(helper);
    this.#dispatch();
  }

  #endHelpers(): void {
    for (const helper of this.#helpers) helper.close();
    this.#helpers.clear();
  }

  /** With no `sample` to race on, the GPU gets all work. */
  async #tryGpu(sample: string | null): Promise<void> {
    if (this.#gpuState !== "untried") return;
    this.#gpuState = "starting";
    const { cpuWorkers, findAdapter, load, spawn, onBackend } = this.options;
    try {
      const adapter = await findAdapter(sample === null);
      if (typeof adapter === "string") {
        this.#giveUpGpu(adapter);
        return;
      }
      const files = await load();
      const onFailure = (message: string) => this.#giveUpGpu(`WebGPU failed: ${message}`);
      const gpu = (this.#gpu = new Connection(await spawn(), { onFailure }));
      if (this.#hasGivenUp()) gpu.close();
      if (adapter.software) gpu.patienceSeconds = SOFTWARE_PATIENCE_SECONDS;
      await gpu.call({ type: "start", files, role: "gpu" });
      const { minTokens } =
        sample === null ? { minTokens: 0 } : await gpu.call({ type: "race", sample, cpuWorkers });
      if (minTokens === null) this.#giveUpGpu("WebGPU was no faster");
      if (minTokens === null || this.#hasGivenUp()) return;
      this.#gpuState = { minTokens };
      onBackend({ kind: "webgpu", software: adapter.software });
      this.#dispatch();
    } catch (error) {
      this.#giveUpGpu(`WebGPU failed: ${messageOf(error)}`);
    }
  }

  #hasGivenUp(): boolean {
    return this.#gpuState === "given up";
  }

  #giveUpGpu(reason: string): void {
    if (this.#hasGivenUp()) return;
    this.#gpuState = "given up";
    this.#gpu?.close();
    this.options.onBackend({ kind: "cpu", reason });
    this.#dispatch();
  }
}
