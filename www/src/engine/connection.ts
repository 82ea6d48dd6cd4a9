import { Watchdog } from "../watchdog.js";
import type { Answers, Jobs, Message, Progress, Reply, Request, Results } from "./protocol";

export type WorkerLike = Pick<
  Worker,
  "postMessage" | "terminate" | "onmessage" | "onmessageerror" | "onerror"
>;

/** A software adapter takes minutes for a step that takes a CPU a second. */
export const SOFTWARE_PATIENCE_SECONDS = 900;

interface Pending<T> {
  resolve: (answer: T) => void;
  reject: (error: Error) => void;
  onProgress?: (progress: Progress) => void;
}

interface Listeners {
  /** Called at most once, before a pending call rejects, and not for `close`. */
  onFailure?: (message: string) => void;
  /** The worker waits until each job's result has been given to `deliver`. */
  onJobs?: (jobs: Jobs) => void;
  onLine?: (line: string) => void;
}

/** Makes calls to one worker. Every call settles, whatever becomes of the worker. */
export class Connection {
  /** How long a call may go without an answer or a report of progress. */
  patienceSeconds = 120;

  #call: Pending<never> | null = null;
  #work: Pending<Results> | null = null;
  /** How many results the worker is waiting for. */
  #owed = 0;
  #ended: Error | null = null;
  readonly #watchdog = new Watchdog(() => this.#fail("the worker stopped answering"));

  constructor(
    private readonly worker: WorkerLike,
    private readonly listeners: Listeners = {},
  ) {
    worker.onmessage = (event: MessageEvent<Reply>) => this.#receive(event.data);
    worker.onmessageerror = () => this.#fail("the worker sent an unreadable message");
    // A script that fails to load gives an event with no message.
    worker.onerror = (event) => this.#fail(`the worker failed (${event.message || "not loaded"})`);
  }

  get open(): boolean {
    return this.#ended === null;
  }

  get canWork(): boolean {
    return this.open && this.#work === null;
  }

  /**
   * The caller waits for one call to settle before it makes the next. Work that reports no progress
   * gets the patience of as many `steps` as it has.
   */
  call<R extends Request>(
    request: R,
    onProgress?: (progress: Progress) => void,
    steps = 1,
  ): Promise<Answers[R["type"]]> {
    if (this.#ended) return Promise.reject(this.#ended);
    return new Promise((resolve, reject) => {
      this.#call = { resolve, reject, onProgress };
      this.#watch(steps);
      // The model is handed over, so that the page holds no copy of it.
      this.#post(request, "files" in request ? [request.files.model.buffer] : []);
    });
  }

  /** May run during a call, but only if `canWork`. */
  work(jobs: string[]): Promise<Results> {
    if (this.#ended) return Promise.reject(this.#ended);
    return new Promise((resolve, reject) => {
      this.#work = { resolve, reject };
      this.#watch();
      this.#post({ type: "work", jobs });
    });
  }

  deliver(job: number, values: Float32Array<ArrayBuffer>): void {
    if (!this.open) return;
    if (--this.#owed === 0) this.#watch();
    this.#post({ type: "result", job, values }, [values.buffer]);
  }

  close(message = "the worker was closed"): void {
    if (this.#ended) return;
    this.#ended = new Error(message);
    this.worker.terminate();
    this.#takeWork()?.reject(this.#ended);
    this.#takeCall()?.reject(this.#ended);
  }

  #post(message: Message, transfer: ArrayBuffer[] = []): void {
    this.worker.postMessage(message, transfer);
  }

  #receive(reply: Reply): void {
    if (!this.open) return;
    switch (reply.type) {
      case "answer": {
        const answer: unknown =
          typeof reply.answer === "string" ? JSON.parse(reply.answer) : reply.answer;
        this.#takeCall()?.resolve(answer as never);
        break;
      }
      case "progress":
        this.#watch();
        this.#call?.onProgress?.(reply.progress);
        break;
      case "jobs":
        this.#owed += reply.jobs.length;
        this.#watch();
        this.listeners.onJobs?.(reply);
        break;
      case "results":
        this.#takeWork()?.resolve(reply);
        break;
      case "line":
        this.#watch();
        this.listeners.onLine?.(reply.line);
        break;
      case "refusal":
        this.#takeCall()?.reject(new Error(reply.message));
        break;
      case "failure":
        this.#fail(reply.message);
    }
  }

  #fail(message: string): void {
    if (!this.open) return;
    this.listeners.onFailure?.(message);
    this.close(message);
  }

  /** A worker that is waiting for the results of others may be silent. */
  #watch(steps = 1): void {
    const isBusy = this.#work ?? (this.#call && this.#owed === 0);
    if (isBusy) this.#watchdog.allow(steps * this.patienceSeconds);
    else this.#watchdog.stop();
  }

  #takeCall(): Pending<never> | null {
    const call = this.#call;
    this.#call = null;
    this.#owed = 0;
    this.#watch();
    return call;
  }

  #takeWork(): Pending<Results> | null {
    const work = this.#work;
    this.#work = null;
    this.#watch();
    return work;
  }
}
