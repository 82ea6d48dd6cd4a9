/** Failures and races that a real worker cannot be made to give on demand. */

import { setTimeout } from "node:timers/promises";
import { expect, test } from "@playwright/test";
import type { WorkerLike } from "../src/engine/connection";
import { inputOf } from "../src/engine/input";
import { TOKENS_PER_HELPER, type PoolOptions } from "../src/engine/pool";
import type { Backend, Message, Reply, Request } from "../src/engine/protocol";
import { GRACE_MS, Reader } from "../src/engine/reader";
import type { Explanation, Extraction } from "../src/json.generated";
import { MODEL_INFO } from "./headless/model-info";

const QUESTION = { type: "explain", pair: { head: 0, tail: 1 } } as const;
const EXPLANATION: Explanation = {
  ...QUESTION.pair,
  passage: null,
  scores: [],
  unscored: null,
  evidence: [],
  clues: [],
  words: [],
};

function extraction(text: string): Extraction {
  return { id: "", text, sentences: [], entities: [], relations: [], restatements: [] };
}

const input = (text: string) => inputOf(extraction(text));

function textOf(request: Request): string {
  return "input" in request ? (JSON.parse(request.input) as Extraction).text : "";
}

function soundReply(request: Request): Reply {
  const answers = {
    race: { minTokens: TOKENS_PER_HELPER },
    testDevice: null,
    start: MODEL_INFO,
    extract: extraction(textOf(request)),
    whatIf: EXPLANATION,
    figure: { svg: "" },
    lookInside: null,
    explain: EXPLANATION,
    teach: [],
    rescore: [],
    meaning: { relation: undefined },
    markDecisions: [],
    readSchema: [],
    writeSchema: { text: "" },
  };
  return { type: "answer", answer: answers[request.type] };
}

/**
 * Steps are named like "start reader" or "gpu works". `faults` gives a step's next replies; null is
 * silence. A text such as "9 jobs" has that many, of 500 tokens each, and is answered only when each
 * has had its own result. A text that ends in "sample" stands for enough work to try a GPU.
 */
function setUp(faults: Record<string, (Reply | null)[]> = {}, options: Partial<PoolOptions> = {}) {
  const steps: string[] = [];
  const backends: Backend[] = [];
  const senders: Record<string, (reply: Reply) => void> = {};

  function spawn(): WorkerLike {
    let [role, answer, waiting] = ["", soundReply(QUESTION), new Set<number>()];
    const send = (data: Reply) => {
      worker.onmessage?.call(worker as Worker, new MessageEvent("message", { data }));
    };
    function respond(step: string, sound: Reply): void {
      steps.push(step);
      const fault = faults[step]?.shift();
      if (fault !== null) void setTimeout(2).then(() => send(fault ?? sound));
    }
    const worker: WorkerLike = {
      onmessage: null,
      onmessageerror: null,
      onerror: null,
      terminate: () => steps.push(`end ${role}`),
      postMessage(message: Message) {
        if (message.type === "result") {
          expect(message.values[0]).toBe(message.job);
          if (waiting.delete(message.job) && waiting.size === 0) setImmediate(send, answer);
        } else if (message.type === "work") {
          const results = message.jobs.map((job) => Float32Array.of(parseInt(job)));
          const sample = message.jobs.find((job) => job.endsWith("sample"));
          respond(`${role} works`, { type: "results", results, sample });
        } else {
          if (message.type === "start") senders[(role = message.role)] = send;
          const detail = message.type === "start" ? role : textOf(message);
          const jobs = Array.from({ length: parseInt(detail) }, (_, id) => `${id} ${detail}`);
          [answer, waiting] = [soundReply(message), new Set(jobs.keys())];
          const shared: Reply = { type: "jobs", first: 0, jobs, tokens: 500 * jobs.length };
          respond(`${message.type} ${detail}`.trim(), jobs.length > 0 ? shared : answer);
        }
      },
    };
    return worker;
  }

  const reader = new Reader({
    preference: "auto",
    cpuWorkers: 1,
    load: () => Promise.resolve({ runtime: {}, model: new Uint8Array() }),
    spawn,
    findAdapter: () => {
      steps.push("find adapter");
      return Promise.resolve({ name: "", software: false });
    },
    onBackend: (backend) => backends.push(backend),
    ...options,
  });
  return {
    reader,
    steps,
    backends,
    send: (reply: Reply, role = "reader") => senders[role]?.(reply),
  };
}

const job = (signal = new AbortController().signal) => ({ signal, onProgress: () => undefined });
const failure = (message: string): Reply => ({ type: "failure", message });

const times = (steps: string[], step: string) => steps.filter((it) => it === step).length;

test("a short text needs one worker and no driver", async () => {
  const { reader, steps } = setUp({}, { cpuWorkers: 4 });
  await reader.extract(input("2 jobs"), job());
  expect(steps).toEqual(["start reader", "extract 2 jobs", "reader works", "reader works"]);
});

test("helpers share a long text and then end, and one that fails loses no job", async () => {
  const { reader, steps } = setUp({ "helper works": [failure("crashed")] }, { cpuWorkers: 3 });
  expect(await reader.extract(input("40 jobs"), job())).toEqual(extraction("40 jobs"));
  expect(times(steps, "helper works")).toBeGreaterThan(1);
  expect(times(steps, "helper works") + times(steps, "reader works")).toBe(41);
  expect([times(steps, "start helper"), times(steps, "end helper")]).toEqual([2, 2]);
});

test("the CPU answers while a GPU starts, which then gets only work that it does faster", async () => {
  const { reader, steps, backends, send } = setUp({ "start gpu": [null] });
  await reader.extract(input("9 jobs, sample"), job());
  expect([times(steps, "start gpu"), times(steps, "reader works")]).toEqual([1, 9]);
  send({ type: "answer", answer: MODEL_INFO }, "gpu");
  await expect.poll(() => backends.at(-1)?.kind).toBe("webgpu");
  steps.length = 0;
  await reader.extract(input("9 jobs"), job());
  await reader.extract(input("1 job"), job());
  expect(steps).toEqual(["extract 9 jobs", "gpu works", "extract 1 job", "reader works"]);
});

for (const [step, reply, reason] of [
  ["start gpu", failure("wrong numbers"), "WebGPU failed: wrong numbers"],
  ["race", { type: "answer", answer: { minTokens: null } }, "WebGPU was no faster"],
  ["gpu works", failure("lost"), "WebGPU failed: lost"],
] as const) {
  test(`the CPU does all the work after "${reason}"`, async () => {
    const { reader, steps, backends } = setUp({ [step]: [reply] });
    await reader.extract(input("40 jobs, sample"), job());
    expect(backends.at(-1)).toEqual({ kind: "cpu", reason });
    expect(["reader works", "start gpu", "end gpu"].map((it) => times(steps, it))).toEqual([
      40, 1, 1,
    ]);
  });
}

test("after a failure, the next job gets a new worker, which is taught the schema first", async () => {
  const { reader, steps } = setUp({ "extract a": [failure("crashed")] });
  await reader.teach({ definitions: [{ name: "sponsors" }], decided: [] }, job());
  await expect(reader.extract(input("a"), job())).rejects.toThrow("crashed");
  expect(await reader.extract(input("a"), job())).toEqual(extraction("a"));
  expect(steps.slice(-4)).toEqual(["end reader", "start reader", "teach", "extract a"]);
});

test("a refused text keeps the worker, and the text before it is read again", async () => {
  const { reader, steps } = setUp({ "extract b": [{ type: "refusal", message: "too long" }] });
  await reader.extract(input("a"), job());
  await expect(reader.extract(input("b"), job())).rejects.toThrow("too long");
  await reader.ask(input("a"), QUESTION, job(), job().signal);
  expect(steps.slice(1)).toEqual(["extract a", "extract b", "extract a", "explain"]);
});

test("a refused model ends its worker", async () => {
  const { reader, steps, backends } = setUp({
    "start reader": [{ type: "refusal", message: "damaged" }],
  });
  await expect(reader.info(job())).rejects.toThrow("damaged");
  expect(steps).toEqual(["start reader", "end reader"]);
  expect(backends).toEqual([]);
});

test("after a worker fails while idle, an explanation reads the text again", async () => {
  const { reader, steps, send } = setUp();
  await reader.extract(input("a"), job());
  send(failure("crashed"));
  expect(await reader.ask(input("a"), QUESTION, job(), job().signal)).toEqual(EXPLANATION);
  expect(steps.slice(2)).toEqual(["end reader", "start reader", "extract a", "explain"]);
});

test("a question is answered from its own document, which is read again only if need be", async () => {
  const { reader, steps } = setUp();
  const ask = (wanted: AbortSignal) => reader.ask(input("a"), QUESTION, job(), wanted);
  await reader.extract(input("a"), job());
  await ask(job().signal);
  await reader.extract(input("b"), job());
  expect(await ask(AbortSignal.abort())).toBeNull();
  await ask(job().signal);
  expect(steps.slice(1)).toEqual(["extract a", "explain", "extract b", "extract a", "explain"]);
});

test("an abandoned job gives no answer, even if the worker does", async () => {
  const { reader, steps, send } = setUp({ "extract old": [null] });
  const request = new AbortController();
  const old = reader.extract(input("old"), job(request.signal));
  await expect.poll(() => steps).toContain("extract old");
  request.abort();
  send({ type: "answer", answer: extraction("old") });
  await expect(old).rejects.toThrow("aborted");
  expect(steps).not.toContain("end reader");
});

test("a job that is superseded but not interrupted keeps its worker", async () => {
  const { reader, steps, send } = setUp({ "extract old": [null] });
  const request = new AbortController();
  const old = reader.extract(input("old"), { ...job(request.signal), interrupt: job().signal });
  await expect.poll(() => steps).toContain("extract old");
  request.abort();
  await setTimeout(GRACE_MS + 100);
  send({ type: "answer", answer: extraction("old") });
  await expect(old).rejects.toThrow("aborted");
  expect(steps).not.toContain("end reader");
});

test("an abandoned job that runs on loses its worker", async () => {
  const { reader, steps } = setUp({ "extract old": [null] });
  const request = new AbortController();
  const old = reader.extract(input("old"), job(request.signal));
  await expect.poll(() => steps).toContain("extract old");
  request.abort();
  const next = reader.extract(input("new"), job());
  await expect(old).rejects.toThrow("aborted");
  expect(await next).toEqual(extraction("new"));
  expect(steps.slice(2)).toEqual(["end reader", "start reader", "extract new"]);
});
