/** Web workers that run the networks for an engine on the calling thread. */

import { Connection } from "../src/engine/connection.js";

export class Workers {
  readonly #all: Connection[] = [];
  readonly #idle: Connection[] = [];
  readonly #waiting: ((worker: Connection) => void)[] = [];

  /** They start one after another, since each needs most memory while it starts. */
  async start(count: number, runtime: WebAssembly.Module, model: Uint8Array): Promise<void> {
    while (this.#all.length < count) {
      const worker = new Connection(
        new Worker(new URL("../src/engine/worker.js", import.meta.url), { type: "module" }),
      );
      this.#all.push(worker);
      const files = { runtime, model: new Uint8Array(model) };
      await worker.call({ type: "start", files, role: "helper" });
      this.#idle.push(worker);
    }
  }

  /** The engine stops at the first job that fails, so nobody may be waiting for the others. */
  submit(jobs: string[]): Promise<Float32Array>[] {
    const results = jobs.map((job) => this.#run(job));
    void Promise.allSettled(results);
    return results;
  }

  close(): void {
    for (const worker of this.#all) worker.close();
  }

  async #run(job: string): Promise<Float32Array> {
    const worker =
      this.#idle.pop() ?? (await new Promise<Connection>((take) => this.#waiting.push(take)));
    try {
      const [values] = (await worker.work([job])).results;
      if (!values) throw new Error("the worker gave no result");
      return values;
    } finally {
      const next = this.#waiting.shift();
      if (next) next(worker);
      else this.#idle.push(worker);
    }
  }
}
