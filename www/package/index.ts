/** The npm package: the engine and the bundled model, with types. */

import type { NcdreError, OnProgress } from "../generated/ncdre_web.js";
import type * as Json from "../src/json.generated.js";
import type { Definition, Entity, Explanation, ModelInfo, Span } from "../src/json.generated.js";
import { onCpu, onGpu, withWorkers, type Call } from "./instances.js";
import { newQueue } from "../src/queue.js";

export type { NcdreError, OnProgress };
export type * from "../src/json.generated.js";

/** A fact that the model found, which always has a score. */
export type Fact = Json.Fact & { score: number };

/** A text that the model has read, which always has its entities. */
export type Extraction = Omit<Json.Extraction, "entities" | "relations"> & {
  entities: Entity[];
  relations: Fact[];
};

export interface LoadOptions {
  /** A model file's bytes or address. The default is the model in this package. */
  model?: Uint8Array | URL | string;
  /**
   * "webgpu" rejects unless an adapter passes the device check. If the GPU fails later, the CPU takes
   * over, and WebGPU cannot be loaded again in that page or worker.
   */
  backend?: "cpu" | "webgpu";
  /**
   * On the CPU, this many web workers share the passages of a text. Each holds a copy of the model.
   * With 0, the default, all work runs on the calling thread.
   */
  workers?: number;
}

/** A text with entities of your own, whose types must be the model's. */
export interface Annotated {
  text: string;
  entities: { name?: string; type: string; mentions: Span[] }[];
}

/** Calls run one after another. */
export interface Extractor {
  readonly info: ModelInfo;
  /** Why the CPU has taken over from WebGPU, if it has. */
  readonly gpuFailure: string | undefined;
  /** The entities and facts of an English text. */
  extract(text: string | Annotated, onProgress?: OnProgress): Promise<Extraction>;
  /**
   * From now on, looks only for these relations, given as objects or as the text of a schema file.
   * With null, it looks for the model's own again. A schema that is refused changes nothing.
   */
  setSchema(schema: Definition[] | string | null): Promise<void>;
  /** Scores and heatmap for any two entities, by index, of the text last extracted. */
  explain(head: number, tail: number, relation?: string): Promise<Explanation>;
  /** Ends its workers and frees its model, after the calls that are waiting. Later calls reject. */
  close(): Promise<void>;
}

const MAX_WORKERS = 64;

export async function load(options: LoadOptions = {}): Promise<Extractor> {
  const { model, backend = "cpu", workers = 0 } = options;
  if (!Number.isInteger(workers) || workers < 0 || workers > MAX_WORKERS) {
    throw refusal(`workers must be a whole number from 0 to ${MAX_WORKERS}`);
  }
  const bytes = () =>
    model instanceof Uint8Array
      ? Promise.resolve(model)
      : download(model ?? new URL("../bundled.ncdre", import.meta.url));
  const startCpu = () => (workers > 0 ? withWorkers(bytes(), workers) : onCpu(bytes()));
  let running = await (backend === "webgpu" ? onGpu(bytes()) : startCpu());
  let isClosed = false;
  let gpuFailure: string | undefined;
  /** The calls that gave the engine its schema and its last text, for the CPU to repeat. */
  const state: { schema?: Call<void>; text?: Call<string> } = {};

  async function run<T>(call: Call<T>): Promise<T> {
    if (isClosed) throw refusal("the extractor is closed");
    try {
      return await running.call(call);
    } catch (error) {
      const { kind, message } = error as NcdreError;
      if (backend === "cpu" || gpuFailure !== undefined || kind !== "device") throw error;
      const next = await startCpu();
      if (state.schema) await next.call(state.schema);
      if (state.text) await next.call(state.text);
      [running, gpuFailure] = [next, message];
      return next.call(call);
    }
  }
  const inTurn = newQueue();
  return {
    info: JSON.parse(await running.call((engine) => Promise.resolve(engine.info()))) as ModelInfo,
    get gpuFailure() {
      return gpuFailure;
    },
    extract: (text, onProgress = () => undefined) =>
      inTurn(async () => {
        const input = typeof text === "string" ? text : JSON.stringify(text);
        const method = typeof text === "string" ? "extract" : "extractDocument";
        state.text = undefined;
        const json = await run((engine) => engine[method](input, onProgress));
        state.text = (engine) => engine[method](input, () => undefined);
        return JSON.parse(json) as Extraction;
      }),
    setSchema: (schema) =>
      inTurn(async () => {
        const json = typeof schema === "string" ? null : schema && JSON.stringify(schema);
        const set: Call<void> = async (engine) =>
          engine.setSchema(typeof schema === "string" ? engine.readSchema(schema) : json);
        await run(set);
        state.schema = set;
      }),
    explain: (head, tail, relation) =>
      inTurn(async () => {
        const json = await run((engine) => engine.explain(head, tail, relation));
        return JSON.parse(json) as Explanation;
      }),
    close: () =>
      inTurn(() => {
        const wasOpen = !isClosed;
        isClosed = true;
        if (wasOpen) running.close();
        return Promise.resolve();
      }),
  };
}

function refusal(message: string): NcdreError {
  return Object.assign(new Error(message), { kind: "input" as const });
}

async function download(url: URL | string): Promise<Uint8Array> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${response.url}: the server answered ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}
