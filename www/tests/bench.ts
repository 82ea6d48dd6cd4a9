/** The browser's part of `cargo xtask bench`, which prepares the folder `NCDRE_BENCH`. */

import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test, type Page } from "@playwright/test";
import { preview } from "vite";
import type { Engine } from "../generated/ncdre_web.js";
import { read, settled } from "./site";

const WWW = join(import.meta.dirname, "..");
const FOLDER = process.env.NCDRE_BENCH ?? "";
const ROUNDS = 7;

type Api = typeof import("../generated/ncdre_web.js");
type Inputs = Record<string, { type: string; shape: number[]; data: number[] }>;

/** As much of onnxruntime-web as is used: it is installed only for the benchmark. */
interface Ort {
  env: { wasm: { numThreads: number } };
  Tensor: new (type: string, data: ArrayLike<unknown>, shape: number[]) => unknown;
  InferenceSession: {
    create(
      url: string,
      options: object,
    ): Promise<{ inputNames: string[]; run(inputs: object): Promise<unknown> }>;
  };
}

function cases(): string[] {
  return readFileSync(join(FOLDER, "cases.jsonl"), "utf8").split("\n");
}

function save(name: string, value: unknown): void {
  writeFileSync(join(FOLDER, `browser-${name}.json`), JSON.stringify(value));
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

/** An empty page that can load both engines. */
async function openBare(page: Page): Promise<void> {
  const server = await preview({
    configFile: false,
    build: { outDir: FOLDER },
    preview: { host: "127.0.0.1", port: 0 },
  });
  page.on("close", () => void server.close());
  writeFileSync(join(FOLDER, "index.html"), "<!doctype html>");
  cpSync(join(WWW, "generated"), FOLDER, { recursive: true });
  cpSync(join(WWW, "../models/bundled.ncdre"), join(FOLDER, "bundled.ncdre"));
  await page.goto(server.resolvedUrls?.local[0] ?? "");
}

test("the relation pass beside onnxruntime-web", async ({ page }) => {
  await openBare(page);
  const times = [];
  for (const [index, document] of cases().entries()) {
    await page.reload();
    times.push(await page.evaluate(inTurn, { document, stem: `/case-${index}`, rounds: ROUNDS }));
  }
  save("times", times);
});

async function inTurn(task: { document: string; stem: string; rounds: number }) {
  const load = (url: string): Promise<unknown> => import(url);
  const ncdre = (await load("/ncdre_web.js")) as Api;
  const plain = (await load("/ncdre_web.js?plain")) as Api;
  const ort = (await load("/node_modules/onnxruntime-web/dist/ort.all.min.mjs")) as Ort;
  await ncdre.default({ module_or_path: "/ncdre_web_relaxed.wasm" });
  await plain.default({ module_or_path: "/ncdre_web_bg.wasm" });
  ort.env.wasm.numThreads = 1;
  const model = new Uint8Array(await (await fetch("/bundled.ncdre")).arrayBuffer());
  const inputs = (await (await fetch(`${task.stem}.json`)).json()) as Inputs;

  const ours = (engine: Engine) => async () => {
    // Without this, the engine would keep the document's scores from the last round.
    await engine.extractDocument('{"text": "", "entities": []}', () => undefined);
    return engine.extractDocument(task.document, () => undefined);
  };
  async function theirs(form: string, provider: string) {
    const options = { executionProviders: [provider], logSeverityLevel: 3 };
    const session = await ort.InferenceSession.create(`${task.stem}.${form}.onnx`, options);
    const tensors = Object.entries(inputs)
      .filter(([name]) => session.inputNames.includes(name))
      .map(([name, { type, shape, data }]) => {
        const values = type === "bool" ? Uint8Array.from(data) : BigInt64Array.from(data, BigInt);
        return [name, new ort.Tensor(type, values, shape)] as const;
      });
    return () => session.run(Object.fromEntries(tensors));
  }
  const contenders: Record<string, () => Promise<unknown>> = {
    ncdre: ours(ncdre.Engine.cpu(model)),
    "ncdre, no relaxed SIMD": ours(plain.Engine.cpu(model)),
    "ORT wasm f32": await theirs("f32", "wasm"),
    "ORT wasm int8": await theirs("int8", "wasm"),
  };
  const gpu: Record<string, () => Promise<unknown>> = {};
  // A software adapter's time is no GPU figure.
  if ((await navigator.gpu.requestAdapter())?.info.isFallbackAdapter === false) {
    gpu["ncdre WebGPU"] = ours(await ncdre.Engine.webgpu(model));
    gpu["ORT WebGPU"] = await theirs("f32", "webgpu");
  }

  const times: Record<string, number[]> = {};
  // The first two rounds let the browser compile.
  for (let round = -2; round < task.rounds; round++) {
    for (const [name, work] of Object.entries({ ...contenders, ...gpu })) {
      const start = performance.now();
      await work();
      if (round >= 0) (times[name] ??= []).push(performance.now() - start);
    }
  }
  return times;
}

test("the page", async ({ page, browser }) => {
  await page.addInitScript(() => {
    // The example's heatmap is there from the start, so this waits for the model's own answer.
    new MutationObserver(() => {
      const answered = document.querySelector("#status[data-state=done]");
      if (answered && document.querySelector("#backend")) performance.mark("heatmap");
    }).observe(document, { childList: true, subtree: true, attributeFilter: ["data-state"] });
  });
  const starts = [];
  for (let visit = 0; visit <= ROUNDS; visit++) {
    await page.goto("./?backend=cpu");
    await settled(page);
    const first = await page.evaluate(() => performance.getEntriesByName("heatmap")[0]?.startTime);
    if (visit > 0) starts.push(first ?? NaN);
  }

  const fresh = await (await browser.newContext({ serviceWorkers: "block" })).newPage();
  await fresh.goto(page.url());
  await settled(fresh);
  await page.close();
  await read(fresh, readFileSync(join(FOLDER, "long.txt"), "utf8"));
  const changes = [];
  for (let fact = 1; fact <= 21; fact++) changes.push(await fresh.evaluate(changePair, fact));
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const [tab] = processInfo
    .filter(({ type, id }) => type === "renderer" && existsSync(`/proc/${id}`))
    .map(({ id }) => readFileSync(`/proc/${id}/status`, "utf8"))
    .sort((a, b) => megabytes(b, "VmHWM") - megabytes(a, "VmHWM"));
  const memory = (field: string) => (tab ? megabytes(tab, field).toFixed(0) : "not measured");

  const assets = join(WWW, "dist/assets");
  // A browser fetches one of the two runtimes.
  const wire = (isModel: boolean) =>
    readdirSync(assets)
      .filter((name) => name.endsWith(".ncdre") === isModel && !name.startsWith("runtime-"))
      .reduce((sum, name) => sum + gzipSync(readFileSync(join(assets, name))).length, 0);
  const figures = {
    "Model cached, to its first answer, s": (median(starts) / 1e3).toFixed(2),
    "A change of pair in 10,000 words, median, ms": median(changes).toFixed(0),
    "The slowest of those, ms": Math.max(...changes).toFixed(0),
    "The tab's peak memory on 10,000 words, MB": memory("VmHWM"),
    "Of that, the browser's own program files, MB": memory("RssFile"),
    "First visit, gzipped, MiB": ((wire(true) + wire(false)) / 2 ** 20).toFixed(1),
    "Of that, code, MB": (wire(false) / 1e6).toFixed(3),
  };
  save(
    "page",
    Object.entries(figures).map(([what, measured]) => ({ what, measured })),
  );
});

/** From Linux's status of a process. */
function megabytes(status: string, field: string): number {
  return (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
}

/** Milliseconds from a click on a fact to the frame that shows its heatmap. */
async function changePair(index: number): Promise<number> {
  const start = performance.now();
  document.querySelectorAll<HTMLElement>(".fact")[index]?.click();
  do await new Promise(requestAnimationFrame);
  while (document.querySelector("#text[aria-busy=true]"));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}

test("the work sent to WebGPU", async ({ page }) => {
  await openBare(page);
  const rows = await page.evaluate(async () => {
    const counts = { dispatches: 0, "read-backs": 0, "shaders compiled": 0 };
    function count(owner: object, method: string, name: keyof typeof counts): void {
      const plain = Reflect.get(owner, method) as (...values: unknown[]) => unknown;
      Reflect.set(owner, method, function (this: unknown, ...values: unknown[]) {
        counts[name]++;
        return plain.apply(this, values);
      });
    }
    count(GPUComputePassEncoder.prototype, "dispatchWorkgroups", "dispatches");
    count(GPUBuffer.prototype, "mapAsync", "read-backs");
    count(GPUDevice.prototype, "createComputePipeline", "shaders compiled");
    const rows: Record<string, string>[] = [];
    async function step<T>(name: string, work: Promise<T>): Promise<T> {
      const result = await work;
      const cells = Object.entries(counts).map(([key, value]) => [key, String(value)] as const);
      rows.push({ step: name, ...Object.fromEntries(cells) });
      Object.assign(counts, { dispatches: 0, "read-backs": 0, "shaders compiled": 0 });
      return result;
    }

    const url = "/ncdre_web.js";
    const ncdre = (await import(url)) as Api;
    await ncdre.default({ module_or_path: "/ncdre_web_bg.wasm" });
    const model = new Uint8Array(await (await fetch("/bundled.ncdre")).arrayBuffer());
    const engine = await step("start, with its check", ncdre.Engine.webgpu(model));
    for (const [name, text] of [
      ["a first sentence", "Ada Berg was born in Oslo."],
      ["a second, longer", "Jonas Weber is a painter who was born in Vienna in 1950."],
      ["a third", "In 1987, Thomas Okafor founded Harbour Light in Halifax, Canada."],
    ] as const) {
      await step(
        name,
        engine.extract(text, () => undefined),
      );
    }
    await step("a change of pair", engine.explain(1, 0));
    return rows;
  });
  expect(rows).toHaveLength(5);
  save("webgpu", rows);
});
