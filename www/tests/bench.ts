/** The browser's part of `cargo xtask bench`, which prepares the folder `NCDRE_BENCH`. */

import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test, type Browser, type Page } from "@playwright/test";
import { preview } from "vite";
import type { Engine } from "../generated/ncdre_web.js";
import { settled } from "./site";

const WWW = join(import.meta.dirname, "..");
const FOLDER = process.env.NCDRE_BENCH ?? "";
const ROUNDS = 7;
const LONG_ROUNDS = Number(process.env.NCDRE_LONG_ROUNDS ?? 3);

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

/** An empty page that can load both engines. It has the headers that the peer's threads need. */
async function openBare(page: Page): Promise<void> {
  const headers = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
  };
  const server = await preview({
    configFile: false,
    build: { outDir: FOLDER },
    preview: { host: "127.0.0.1", port: 0, headers },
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
  if (!crossOriginIsolated) throw new Error("onnxruntime-web would fall back to one thread");
  // The number of threads is fixed for each copy of the module.
  async function withThreads(count: number): Promise<Ort> {
    const ort = (await load(`/node_modules/onnxruntime-web/dist/ort.all.min.mjs?${count}`)) as Ort;
    ort.env.wasm.numThreads = count;
    return ort;
  }
  const [oneThread, twoThreads] = [await withThreads(1), await withThreads(2)];
  await ncdre.default({ module_or_path: "/ncdre_web_relaxed.wasm" });
  await plain.default({ module_or_path: "/ncdre_web_bg.wasm" });
  const model = new Uint8Array(await (await fetch("/bundled.ncdre")).arrayBuffer());
  const inputs = (await (await fetch(`${task.stem}.json`)).json()) as Inputs;

  const ours = (engine: Engine) => async () => {
    // Without this, the engine would keep the document's scores from the last round.
    await engine.extractDocument('{"text": "", "entities": []}', () => undefined);
    return engine.extractDocument(task.document, () => undefined);
  };
  async function theirs(form: string, provider: string, ort = oneThread) {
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
    "ORT wasm int8, two threads": await theirs("int8", "wasm", twoThreads),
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

test("the page", async ({ page }) => {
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

  const assets = join(WWW, "dist/assets");
  // A first visit fetches one of the two runtimes, and not the file readers.
  const wire = (isModel: boolean) =>
    readdirSync(assets)
      .filter((name) => name.endsWith(".ncdre") === isModel && !/^(runtime|readers)-0/.test(name))
      .reduce((sum, name) => sum + gzipSync(readFileSync(join(assets, name))).length, 0);
  const figures = {
    "Model cached, to its first answer, s": (median(starts) / 1e3).toFixed(2),
    "First visit, gzipped, MiB": ((wire(true) + wire(false)) / 2 ** 20).toFixed(1),
    "Of that, code, MB": (wire(false) / 1e6).toFixed(3),
  };
  save(
    "page",
    Object.entries(figures).map(([what, measured]) => ({ what, measured })),
  );
});

test("a long text on one core and on two", async ({ browser, baseURL }) => {
  const runs: Awaited<ReturnType<typeof readLongText>>[][] = [[], []];
  for (let round = 0; round < LONG_ROUNDS; round++) {
    for (const [index, rounds] of runs.entries()) {
      const address = `${baseURL ?? ""}?backend=cpu&workers=${index + 1}`;
      rounds.push(await readLongText(browser, address));
    }
  }
  const rows = runs.map((rounds, index) => {
    const speedUps = rounds.map((it, round) => (runs[0]?.[round]?.seconds ?? NaN) / it.seconds);
    const changes = rounds.flatMap((it) => it.changes);
    return {
      workers: String(index + 1),
      seconds: median(rounds.map((it) => it.seconds)).toFixed(1),
      "times as fast": median(speedUps).toFixed(2),
      "the tab's peak, MB": median(rounds.map((it) => it.peak)).toFixed(0),
      "of that, the browser's program files": median(rounds.map((it) => it.files)).toFixed(0),
      "a change of pair, median ms": median(changes).toFixed(0),
      "the slowest": Math.max(...changes).toFixed(0),
    };
  });
  console.table(rows);
  save("long", rows);
});

/** A first visit in a tab of its own, which reads 10,000 words and then changes the pair. */
async function readLongText(browser: Browser, address: string) {
  const page = await browser.newPage({ serviceWorkers: "block" });
  await page.goto(address);
  await settled(page);
  await page.locator("#input").fill(readFileSync(join(FOLDER, "long.txt"), "utf8"));
  const seconds = await page.evaluate(findFacts);
  await settled(page);
  const changes = [];
  for (let fact = 1; fact <= 21; fact++) changes.push(await page.evaluate(changePair, fact));
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const [tab = ""] = processInfo
    .filter(({ type, id }) => type === "renderer" && existsSync(`/proc/${id}`))
    .map(({ id }) => readFileSync(`/proc/${id}/status`, "utf8"))
    .sort((a, b) => megabytes(b, "VmHWM") - megabytes(a, "VmHWM"));
  await page.close();
  return { seconds, changes, peak: megabytes(tab, "VmHWM"), files: megabytes(tab, "RssFile") };
}

/** Seconds from submitting the text to the end of the page's work on it. */
async function findFacts(): Promise<number> {
  const until = async (selector: string) => {
    while (!document.querySelector(selector)) await new Promise((done) => setTimeout(done, 20));
  };
  const start = performance.now();
  document.querySelector<HTMLTextAreaElement>("#input")?.form?.requestSubmit();
  await until("#status[data-state=busy]");
  await until("#status:not([data-state=busy])");
  return (performance.now() - start) / 1e3;
}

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
