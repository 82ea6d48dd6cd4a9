import type { Extraction, ModelInfo } from "../json.generated";
import { messageOf } from "../errors";
import { newQueue } from "../queue";
import { Connection } from "./connection";
import { inputOf } from "./input";
import { Pool, type PoolOptions } from "./pool";
import type { Answers, Files, Lessons, Lookup, Outcome } from "./protocol";
import type { Progress, Question, RescoreOptions } from "./protocol";

/** An abandoned extraction gets this long to finish, which is cheaper than a new worker. */
export const GRACE_MS = 2000;

/** Reading this many examples takes about as long as a slow step of an extraction. */
const EXAMPLES_PER_STEP = 100;

export interface Job {
  signal: AbortSignal;
  /** If given, only this ends a running extraction, and `signal` only discards its result. */
  interrupt?: AbortSignal;
  onProgress: (progress: Progress) => void;
}

interface Started {
  connection: Connection;
  info: ModelInfo;
}

/**
 * Runs one model for the page, in a worker on the CPU that shares its work through a `Pool`. Jobs run
 * in turn, and one that was aborted rejects. After a worker has failed, the next job gets a new one.
 * A job whose input or model is refused only rejects.
 */
export class Reader {
  #connection: Connection | null = null;
  #started: Started | null = null;
  /** The input whose scores the current worker holds. */
  #held: string | null = null;
  /** What every new worker is taught before its first job. */
  #lessons: Lessons | null = null;
  /** The names of the relations that the worker scores by a schema. */
  taughtNames: string[] = [];
  readonly #pool: Pool;
  #closed = false;
  readonly #inTurn = newQueue();

  constructor(private readonly options: PoolOptions) {
    this.#pool = new Pool(options);
  }

  info(job: Job): Promise<ModelInfo> {
    return this.#enqueue(job, ({ info }) => Promise.resolve(info));
  }

  /** `input` comes from `inputOf`. */
  extract(input: string, job: Job): Promise<Extraction> {
    return this.#enqueue(job, ({ connection }) => this.#extract(connection, input, job));
  }

  /**
   * Reads `input`, which gives its entities, again if the worker is new or has read another since.
   * `job` governs that reading, which outlasts a question that is no longer `wanted`.
   */
  ask<Q extends Question>(
    input: string,
    question: Q,
    job: Job,
    wanted: AbortSignal,
  ): Promise<Answers[Q["type"]] | null> {
    return this.#enqueue(job, async ({ connection }) => {
      if (!wanted.aborted && this.#held !== input) await this.#extract(connection, input, job);
      return wanted.aborted ? null : connection.call(question);
    });
  }

  /** Replaces the schema. With no definitions, the worker frees all that it kept for one. */
  teach(lessons: Lessons, job: Job): Promise<Outcome[]> {
    return this.#enqueue(job, ({ connection }) => this.#teach(connection, lessons));
  }

  /** Finds the schema's facts in `inputs`, which give their entities. */
  rescore(inputs: string[], options: RescoreOptions, job: Job): Promise<Answers["rescore"]> {
    return this.#enqueue(job, ({ connection }) =>
      interruptibly(connection, job, () =>
        connection.call({ type: "rescore", inputs, ...options }, this.#reporter(job)),
      ),
    );
  }

  /** A refusal is passed on in the engine's own words. */
  async lookUp<L extends Lookup>(lookup: L, job: Job): Promise<Answers[L["type"]]> {
    const result = await this.#enqueue(job, ({ connection }) =>
      connection.call(lookup).catch((error: unknown) => {
        if (connection.open && error instanceof Error) return error;
        throw error;
      }),
    );
    if (result instanceof Error) throw result;
    return result;
  }

  close(): void {
    this.#closed = true;
    this.#connection?.close();
    this.#pool.close();
  }

  #enqueue<T>(job: Job, work: (started: Started) => Promise<T>): Promise<T> {
    return this.#inTurn(() => this.#run(job, work));
  }

  async #run<T>(job: Job, work: (started: Started) => Promise<T>): Promise<T> {
    job.signal.throwIfAborted();
    const started = this.#started?.connection.open ? this.#started : await this.options.load();
    try {
      const running = "connection" in started ? started : await this.#start(started, job);
      job.signal.throwIfAborted();
      const result = await work(running);
      job.signal.throwIfAborted();
      return result;
    } catch (cause) {
      job.signal.throwIfAborted();
      throw new Error(`The model could not run: ${messageOf(cause)}`, { cause });
    } finally {
      this.#pool.rest();
    }
  }

  /** The helpers end with the last passage, so that their memory is free before the answer comes. */
  #reporter(job: Job): (progress: Progress) => void {
    return (progress) => {
      if (progress.stage === "relations" && progress.done === progress.total) this.#pool.rest();
      job.onProgress(progress);
    };
  }

  async #start(files: Files, job: Job): Promise<Started> {
    job.onProgress({ stage: "start", done: 0, total: 0 });
    const connection: Connection = new Connection(await this.options.spawn(), {
      onJobs: (jobs) => this.#pool.add(connection, jobs),
    });
    this.#connection = connection;
    this.#held = null;
    if (this.#closed) connection.close("it was closed");

    try {
      const info = await connection.call({ type: "start", files, role: "reader" });
      this.#pool.announce();
      if (this.#lessons) await this.#teach(connection, this.#lessons);
      return (this.#started = { connection, info });
    } catch (error) {
      // A worker that has refused its model has nothing to run.
      if (connection.open) connection.close();
      throw error;
    }
  }

  async #teach(connection: Connection, lessons: Lessons): Promise<Outcome[]> {
    const { definitions, decided } = lessons;
    const given = definitions.flatMap((it) => [it.examples ?? [], it.counterexamples ?? []]).flat();
    const steps = 1 + (given.length + decided.length) / EXAMPLES_PER_STEP;
    const outcomes = await connection.call({ type: "teach", lessons }, undefined, steps);
    this.#lessons = definitions.length > 0 ? lessons : null;
    this.taughtNames = outcomes.flatMap(({ name, refusal }) => (refusal ? [] : name));
    return outcomes;
  }

  #extract(connection: Connection, input: string, job: Job): Promise<Extraction> {
    return interruptibly(connection, job, async () => {
      job.onProgress({ stage: "relations", done: 0, total: 0 });
      // The engine forgets its last text even if it refuses this one.
      this.#held = null;
      const extraction = await connection.call({ type: "extract", input }, this.#reporter(job));
      this.#held = inputOf(extraction);
      return extraction;
    });
  }
}

/** Running wasm cannot be interrupted, so the only way to stop it is to end the worker. */
async function interruptibly<T>(
  connection: Connection,
  job: Job,
  work: () => Promise<T>,
): Promise<T> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const abandon = () => (timer = setTimeout(() => connection.close(), GRACE_MS));
  const interrupt = job.interrupt ?? job.signal;
  interrupt.addEventListener("abort", abandon);
  try {
    return await work();
  } finally {
    interrupt.removeEventListener("abort", abandon);
    clearTimeout(timer);
  }
}
