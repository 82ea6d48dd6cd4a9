/** Runs the model while the site is built, so that the first screen need not wait for it. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Plugin } from "vite";
import type { Engine } from "../generated/ncdre_web.js";
import { MIN_PREDICTIONS, type Accuracy, type Rates, type RelationRates } from "../src/accuracy.ts";
import { THRESHOLD } from "../src/scores.ts";
import type { Explanation, Extraction, ModelInfo } from "../src/json.generated.ts";
import { EXTRACT_OPTIONS } from "../src/engine/input.ts";
import { EXAMPLES, explanationKey, type Prepared } from "../src/examples.ts";
import { sha256Of } from "./pinned.ts";

type Api = typeof import("../generated/ncdre_web.js");

export interface Paths {
  generated: string;
  model: string;
  scores: string;
}

/** models/scores.json: three outputs of `ncdre-train eval --json`, and the model that they are of. */
interface Scores {
  sha256: string;
  news: { shown_p: number; shown_r: number; by_relation: Record<string, RelationRates> };
  raw_text: { shown_p: number; shown_r: number };
  entities_given: Rates & { by_relation: Record<string, Rates> };
}

/**
 * `virtual:bundled` exports the model's labels and accuracy, `virtual:formats` the table of file
 * formats, and `virtual:examples` a lazy import of each example's result.
 */
export function prepared(paths: Paths): Plugin {
  let loaded: Promise<Api> | undefined;
  const api = () => (loaded ??= loadApi(paths));
  const start = async () => (await api()).Engine.cpu(readFileSync(paths.model));
  let started: Promise<Engine> | undefined;
  let queue: Promise<unknown> = Promise.resolve();
  // The engine holds one text at a time.
  function withEngine<T>(use: (engine: Engine) => Promise<T> | T): Promise<T> {
    const result = queue.then(() => (started ??= start())).then(use);
    queue = result;
    return result;
  }

  return {
    name: "prepared",
    resolveId: (id) =>
      /^virtual:(bundled|formats|examples|example-\d+)$/.test(id) ? `\0${id}` : null,
    async load(id) {
      if (id === "\0virtual:bundled") {
        const info = await withEngine((engine) => JSON.parse(engine.info()) as ModelInfo);
        return moduleOf({ info, accuracy: accuracyOf(paths) });
      }
      if (id === "\0virtual:formats") return moduleOf(JSON.parse((await api()).formats()));
      if (id === "\0virtual:examples") {
        const loaders = EXAMPLES.map((_, index) => `() => import("virtual:example-${index}")`);
        return `export default [${loaders.join()}];`;
      }
      const example = EXAMPLES.find((_, index) => id === `\0virtual:example-${index}`);
      if (!example) return null;
      try {
        return moduleOf(await withEngine((engine) => explainAll(engine, example.text)), shortened);
      } catch (error) {
        // This happens with a model that cannot find entities. The page will say so when it tries.
        this.warn(`“${example.title}” has no prepared result: ${String(error)}`);
        queue = Promise.resolve();
        return "export default undefined;";
      }
    },
  };
}

async function loadApi({ generated }: Paths): Promise<Api> {
  const url = pathToFileURL(join(generated, "ncdre_web.js")).href;
  const api = (await import(url)) as Api;
  await api.default({ module_or_path: readFileSync(join(generated, "ncdre_web_bg.wasm")) });
  return api;
}

async function explainAll(engine: Engine, text: string): Promise<Prepared> {
  const json = await engine.extractDocument(
    JSON.stringify({ text }),
    () => undefined,
    EXTRACT_OPTIONS,
  );
  const extraction = JSON.parse(json) as Extraction;
  const explanations: Prepared["explanations"] = {};
  for (const fact of extraction.relations.filter(({ score = 0 }) => score > THRESHOLD)) {
    const answer = await engine.explain(fact.head, fact.tail);
    explanations[explanationKey(fact)] = JSON.parse(answer) as Explanation;
  }
  return { extraction, explanations };
}

function accuracyOf({ model, scores }: Paths): Accuracy | null {
  const { sha256, news, raw_text, entities_given } = JSON.parse(
    readFileSync(scores, "utf8"),
  ) as Scores;
  if (sha256 !== sha256Of(readFileSync(model))) return null;
  const rates = ({ p, r }: Rates) => ({ p, r });
  const relations = Object.entries(entities_given.by_relation);
  const quotable = Object.entries(news.by_relation)
    .filter(([, { predicted }]) => predicted >= MIN_PREDICTIONS)
    .map(([id, { p, r, predicted }]) => [id, { p, r, predicted }] as const);
  return {
    news: { p: news.shown_p, r: news.shown_r },
    newsByRelation: Object.fromEntries(quotable),
    rawText: { p: raw_text.shown_p, r: raw_text.shown_r },
    entitiesGiven: rates(entities_given),
    byRelation: Object.fromEntries(relations.map(([id, measured]) => [id, rates(measured)])),
  };
}

/** Digits that the page never shows would be most of the download. */
function shortened(key: string, part: unknown): unknown {
  if (typeof part !== "number" || Number.isInteger(part)) return part;
  return Number(
    key === "score" && part < 0.01 ? part.toFixed(3) : part.toPrecision(key === "score" ? 6 : 4),
  );
}

function moduleOf(value: unknown, replacer?: typeof shortened): string {
  return `export default JSON.parse(${JSON.stringify(JSON.stringify(value, replacer))});`;
}
