/** The npm package: the engine and the bundled model, with types. */

import init, { Engine, onPanic, type NcdreError, type OnProgress } from "../generated/ncdre_web.js";
import type * as Json from "../src/json.generated.js";
import type { Definition, Entity, Explanation, ModelInfo, Span } from "../src/json.generated.js";
import { hasRelaxedSimd } from "../src/relaxed-simd.js";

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
  /** "webgpu" rejects where there is no working adapter, and works once in a page or worker. */
  backend?: "cpu" | "webgpu";
}

/** A text with entities of your own, whose types must be the model's. */
export interface Annotated {
  text: string;
  entities: { name?: string; type: string; mentions: Span[] }[];
}

/** Calls run one after another, on the calling thread: load it in a worker to keep a page lively. */
export interface Extractor {
  readonly info: ModelInfo;
  /** The entities and facts of an English text. */
  extract(text: string | Annotated, onProgress?: OnProgress): Promise<Extraction>;
  /**
   * From now on, looks only for these relations, given as objects or as the text of a schema file.
   * With null, it looks for the model's own again. A schema that is refused changes nothing.
   */
  setSchema(schema: Definition[] | string | null): Promise<void>;
  /** Scores and heatmap for any two entities, by index, of the text last extracted. */
  explain(head: number, tail: number, relation?: string): Promise<Explanation>;
}

let started: Promise<unknown> | undefined;
/** A panic makes the module unusable and leaves its calls pending, so they are rejected here. */
let panic: Error | undefined;
const waiting = new Set<(error: Error) => void>();

export async function load({ model, backend = "cpu" }: LoadOptions = {}): Promise<Extractor> {
  const [bytes] = await Promise.all([
    model instanceof Uint8Array
      ? model
      : download(model ?? new URL("../bundled.ncdre", import.meta.url)),
    start(),
  ]);
  const engine =
    backend === "webgpu" ? await guarded(() => Engine.webgpu(bytes)) : Engine.cpu(bytes);

  let queue: Promise<unknown> = Promise.resolve();
  function inTurn<T>(call: () => Promise<T>): Promise<T> {
    const answer = queue.then(() => guarded(call));
    queue = answer.catch(() => undefined);
    return answer;
  }
  const parsed = async <T>(call: () => Promise<string>) => JSON.parse(await inTurn(call)) as T;
  return {
    info: JSON.parse(engine.info()) as ModelInfo,
    extract: (text, onProgress = () => undefined) =>
      parsed(() =>
        typeof text === "string"
          ? engine.extract(text, onProgress)
          : engine.extractDocument(JSON.stringify(text), onProgress),
      ),
    setSchema: (schema) =>
      inTurn(async () => {
        if (typeof schema === "string") await engine.setSchema(engine.readSchema(schema));
        else await engine.setSchema(schema && JSON.stringify(schema));
      }),
    explain: (head, tail, relation) => parsed(() => engine.explain(head, tail, relation)),
  };
}

async function start(): Promise<void> {
  try {
    await (started ??= init({
      module_or_path: hasRelaxedSimd()
        ? new URL("../generated/ncdre_web_relaxed.wasm", import.meta.url)
        : new URL("../generated/ncdre_web_bg.wasm", import.meta.url),
    }));
  } catch (error) {
    started = undefined;
    throw error;
  }
  onPanic((message) => {
    panic = new Error(`ncdre panicked: ${message}`);
    for (const reject of waiting) reject(panic);
  });
}

function guarded<T>(call: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    if (panic) throw panic;
    waiting.add(reject);
    void call()
      .then(resolve, reject)
      .finally(() => waiting.delete(reject));
  });
}

async function download(url: URL | string): Promise<Uint8Array> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${response.url}: the server answered ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}
