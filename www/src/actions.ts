import type { Extraction, Pair } from "./document";
import { loadFiles } from "./download/files";
import type { Preference, Progress } from "./engine/protocol";
import { Reader, type Job } from "./engine/reader";
import { messageOf } from "./errors";
import type { Store } from "./state";

/** The engine's limit. Checked here too, so that its refusal is not taken for a GPU failure. */
const MAX_TEXT_BYTES = 2_000_000;

const NO_RESULT = { extraction: null, pair: null, explanation: null };

type Task = (job: Job) => Promise<void>;

/** What a person can ask for. Each request supersedes the one before it. */
export class Actions {
  #request = new AbortController();
  #lastTask: Task | null = null;
  /** Outlasts a request, so that a new text does not restart the download. */
  #loading: { reader: Promise<Reader>; download: AbortController } | null = null;
  #reader: Reader | null = null;

  constructor(
    private readonly store: Store,
    private readonly preference: Preference,
  ) {}

  read(text: string): void {
    this.#request.abort();
    this.store.update(NO_RESULT);
    const message = objectionTo(text);
    if (message) {
      this.store.update({ status: { kind: "notice", message } });
      return;
    }
    this.#run(async (job) => {
      const reader = await this.#load();
      this.#show(await reader.extract(text, job));
    });
  }

  choose(pair: Pair): void {
    const { extraction } = this.store.state;
    if (!extraction) return;
    this.store.update({ pair, explanation: null });
    this.#run(async (job) => {
      const answer = await (await this.#load()).explain(extraction, pair, job);
      if ("entities" in answer) this.#show(answer);
      else this.store.update({ explanation: answer, status: { kind: "done" } });
    });
  }

  stop(): void {
    this.#request.abort();
    this.#loading?.download.abort();
    this.#loading = null;
    this.store.update({ status: { kind: "stopped" } });
  }

  retry(): void {
    if (this.#lastTask) this.#run(this.#lastTask);
  }

  #show(extraction: Extraction): void {
    this.store.update({ ...NO_RESULT, extraction });
    if (extraction.entities.length < 2) this.store.update({ status: { kind: "done" } });
    else this.choose(extraction.relations[0] ?? { head: 0, tail: 1 });
  }

  #run(task: Task): void {
    this.#request.abort();
    this.#request = new AbortController();
    this.#lastTask = task;
    const { signal } = this.#request;
    const onProgress = (progress: Progress) => {
      if (!signal.aborted) this.store.update({ status: { kind: "busy", progress } });
    };
    if (this.store.state.status.kind !== "busy") {
      this.store.update({ status: { kind: "busy", progress: null } });
    }
    task({ signal, onProgress }).catch((error: unknown) => {
      if (signal.aborted) return;
      this.store.update({ status: { kind: "error", message: messageOf(error) } });
    });
  }

  async #load(): Promise<Reader> {
    if (this.#reader) return this.#reader;
    const download = new AbortController();
    const loading = (this.#loading ??= { download, reader: this.#createReader(download.signal) });
    try {
      return (this.#reader = await loading.reader);
    } finally {
      if (this.#loading === loading) this.#loading = null;
    }
  }

  async #createReader(signal: AbortSignal): Promise<Reader> {
    const { store, preference } = this;
    const files = await loadFiles(signal, (progress) => {
      if (store.state.status.kind === "busy") store.update({ status: { kind: "busy", progress } });
    });
    signal.throwIfAborted();
    return new Reader(files, {
      preference,
      spawn: () => new Worker(new URL("./engine/worker.ts", import.meta.url), { type: "module" }),
      onBackend: (backend) => store.update({ backend }),
      onModel: (model) => store.update({ model }),
    });
  }
}

function objectionTo(text: string): string | null {
  if (text.trim() === "") return "There is no text to read. Paste some, or pick an example.";
  if (new TextEncoder().encode(text).length <= MAX_TEXT_BYTES) return null;
  return `This text is over the limit of ${MAX_TEXT_BYTES / 1e6} MB. Read it in parts.`;
}
