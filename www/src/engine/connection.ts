import { Watchdog } from "../watchdog";
import type { Answers, Progress, Reply, Request } from "./protocol";

export type WorkerLike = Pick<
  Worker,
  "postMessage" | "terminate" | "onmessage" | "onmessageerror" | "onerror"
>;

interface Pending {
  resolve: (answer: never) => void;
  reject: (error: Error) => void;
  onProgress: ((progress: Progress) => void) | undefined;
}

/** Makes calls to one worker. Every call settles, whatever becomes of the worker. */
export class Connection {
  /** How long a call may go without an answer or a report of progress. */
  patienceSeconds = 120;

  #pending: Pending | null = null;
  #ended: Error | null = null;
  readonly #watchdog = new Watchdog(() => this.#fail("the worker stopped answering"));

  /** `onFailure` is called at most once, before a pending call rejects, and not for `close`. */
  constructor(
    private readonly worker: WorkerLike,
    private readonly onFailure: (message: string) => void,
  ) {
    worker.onmessage = (event: MessageEvent<Reply>) => this.#receive(event.data);
    worker.onmessageerror = () => this.#fail("the worker sent an unreadable message");
    // A script that fails to load gives an event with no message.
    worker.onerror = (event) => this.#fail(`the worker failed (${event.message || "not loaded"})`);
  }

  get open(): boolean {
    return this.#ended === null;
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
      this.#pending = { resolve, reject, onProgress };
      this.#watchdog.allow(steps * this.patienceSeconds);
      // The model is handed over, so that the page holds no copy of it.
      this.worker.postMessage(
        request,
        request.type === "start" ? [request.files.model.buffer] : [],
      );
    });
  }

  close(message = "the worker was closed"): void {
    this.#ended ??= new Error(message);
    this.worker.terminate();
    this.#takePending()?.reject(this.#ended);
  }

  #receive(reply: Reply): void {
    switch (reply.type) {
      case "answer": {
        const answer: unknown =
          typeof reply.answer === "string" ? JSON.parse(reply.answer) : reply.answer;
        this.#takePending()?.resolve(answer as never);
        break;
      }
      case "progress":
        if (this.#pending) this.#watchdog.allow(this.patienceSeconds);
        this.#pending?.onProgress?.(reply.progress);
        break;
      case "refusal":
        this.#takePending()?.reject(new Error(reply.message));
        break;
      case "failure":
        this.#fail(reply.message);
    }
  }

  #fail(message: string): void {
    if (!this.open) return;
    this.onFailure(message);
    this.close(message);
  }

  #takePending(): Pending | null {
    const pending = this.#pending;
    this.#pending = null;
    this.#watchdog.stop();
    return pending;
  }
}
