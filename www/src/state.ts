import type { Explanation, Extraction, ModelInfo, Pair } from "./document";
import type { Backend, Progress } from "./engine/protocol";

export type Status =
  | { kind: "done" }
  /** With no progress, the work is expected to be brief. */
  | { kind: "busy"; progress: Progress | null }
  | { kind: "stopped" }
  | { kind: "notice"; message: string }
  | { kind: "error"; message: string };

/** All that the page shows. It lives outside the worker, so that it outlasts one. */
export interface State {
  status: Status;
  backend: Backend | null;
  model: ModelInfo | null;
  extraction: Extraction | null;
  /** Always a pair of `extraction`. */
  pair: Pair | null;
  /** Always that of `pair`. */
  explanation: Explanation | null;
}

export class Store {
  #state: State = {
    status: { kind: "done" },
    backend: null,
    model: null,
    extraction: null,
    pair: null,
    explanation: null,
  };
  readonly #watchers: { keys: (keyof State)[]; render: (state: State) => void }[] = [];

  get state(): Readonly<State> {
    return this.#state;
  }

  update(change: Partial<State>): void {
    const before = this.#state;
    this.#state = { ...before, ...change };
    for (const { keys, render } of this.#watchers) {
      if (keys.some((key) => before[key] !== this.#state[key])) render(this.#state);
    }
  }

  /** Renders now, and whenever one of `keys` changes. Watchers run in the order they were added. */
  watch(keys: (keyof State)[], render: (state: State) => void): void {
    this.#watchers.push({ keys, render });
    render(this.#state);
  }
}
