/** Failures and races that a real worker cannot be made to give on demand. */

import { setTimeout } from "node:timers/promises";
import { expect, test } from "@playwright/test";
import type { Explanation, Extraction } from "../src/json.generated";
import type { WorkerLike } from "../src/engine/connection";
import { inputOf } from "../src/engine/input";
import type { Backend, Reply, Request } from "../src/engine/protocol";
import { GRACE_MS, Reader } from "../src/engine/reader";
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
    choose: { kind: "webgpu", software: false } as const,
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

/** Steps are named like "start cpu". `faults` gives a step's next replies; null is silence. */
function setUp(faults: Record<string, (Reply | null)[]> = {}) {
  const steps: string[] = [];
  const backends: Backend[] = [];
  let send: (reply: Reply) => void = () => undefined;

  function spawn(): WorkerLike {
    const worker: WorkerLike = {
      onmessage: null,
      onmessageerror: null,
      onerror: null,
      terminate: () => steps.push("terminate"),
      postMessage(request: Request) {
        const detail = "backend" in request ? request.backend : textOf(request);
        const step = detail ? `${request.type} ${detail}` : request.type;
        steps.push(step);
        const fault = faults[step]?.shift();
        if (fault !== null) setImmediate(send, fault ?? soundReply(request));
      },
    };
    send = (data) => {
      worker.onmessage?.call(worker as Worker, new MessageEvent("message", { data }));
    };
    return worker;
  }

  const load = () => Promise.resolve({ runtime: {}, model: new Uint8Array() });
  const reader = new Reader({
    preference: "auto",
    load,
    spawn,
    onBackend: (b) => backends.push(b),
  });
  return { reader, steps, backends, send: (reply: Reply) => send(reply) };
}

const job = (signal = new AbortController().signal) => ({ signal, onProgress: () => undefined });
const failure = (message: string): Reply => ({ type: "failure", message });

test("a failed check moves the job to the CPU, with the reason", async () => {
  const { reader, steps, backends } = setUp({ "start webgpu": [failure("wrong numbers")] });
  expect(await reader.extract(input("a"), job())).toEqual(extraction("a"));
  expect(steps).toEqual(["choose", "start webgpu", "terminate", "start cpu", "extract a"]);
  expect(backends.at(-1)).toEqual({ kind: "cpu", reason: "WebGPU failed: wrong numbers" });
});

test("the worker that replaces a failed one is taught the schema first", async () => {
  const { reader, steps } = setUp({ "extract a": [failure("lost")] });
  await reader.teach({ definitions: [{ name: "sponsors" }], decided: [] }, job());
  await reader.extract(input("a"), job());
  expect(steps.slice(-4)).toEqual(["terminate", "start cpu", "teach", "extract a"]);
});

test("a refused text keeps the worker and the GPU, and the text before it is read again", async () => {
  const { reader, steps, backends } = setUp({
    "extract b": [{ type: "refusal", message: "too long" }],
  });
  await reader.extract(input("a"), job());
  await expect(reader.extract(input("b"), job())).rejects.toThrow("too long");
  await reader.ask(input("a"), QUESTION, job(), job().signal);
  expect(steps.slice(2)).toEqual(["extract a", "extract b", "extract a", "explain"]);
  expect(backends.map(({ kind }) => kind)).toEqual(["webgpu"]);
});

test("a refused model is not tried on the CPU, and the GPU is not blamed", async () => {
  const { reader, steps, backends } = setUp({
    "start webgpu": [{ type: "refusal", message: "damaged" }],
  });
  await expect(reader.info(job())).rejects.toThrow("damaged");
  expect(steps).toEqual(["choose", "start webgpu", "terminate"]);
  expect(backends).toEqual([]);
});

test("a failure on the CPU too is an error, and the next job gets a new worker", async () => {
  const { reader } = setUp({ "extract a": [failure("first"), failure("second")] });
  await expect(reader.extract(input("a"), job())).rejects.toThrow("second");
  expect(await reader.extract(input("a"), job())).toEqual(extraction("a"));
});

test("after a device is lost while idle, an explanation reads the text again", async () => {
  const { reader, steps, send } = setUp();
  await reader.extract(input("a"), job());
  send(failure("lost"));
  expect(await reader.ask(input("a"), QUESTION, job(), job().signal)).toEqual(EXPLANATION);
  expect(steps.slice(3)).toEqual(["terminate", "start cpu", "extract a", "explain"]);
});

test("a question is answered from its own document, which is read again only if need be", async () => {
  const { reader, steps } = setUp();
  const ask = (wanted: AbortSignal) => reader.ask(input("a"), QUESTION, job(), wanted);
  await reader.extract(input("a"), job());
  await ask(job().signal);
  await reader.extract(input("b"), job());
  expect(await ask(AbortSignal.abort())).toBeNull();
  await ask(job().signal);
  expect(steps.slice(2)).toEqual(["extract a", "explain", "extract b", "extract a", "explain"]);
});

test("an abandoned job gives no answer, even if the worker does", async () => {
  const { reader, steps, send } = setUp({ "extract old": [null] });
  const request = new AbortController();
  const old = reader.extract(input("old"), job(request.signal));
  await expect.poll(() => steps).toContain("extract old");
  request.abort();
  send({ type: "answer", answer: extraction("old") });
  await expect(old).rejects.toThrow("aborted");
  expect(steps).not.toContain("terminate");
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
  expect(steps).not.toContain("terminate");
});

test("an abandoned job that runs on loses its worker, and the GPU is not blamed", async () => {
  const { reader, steps } = setUp({ "extract old": [null] });
  const request = new AbortController();
  const old = reader.extract(input("old"), job(request.signal));
  await expect.poll(() => steps).toContain("extract old");
  request.abort();
  const next = reader.extract(input("new"), job());
  await expect(old).rejects.toThrow("aborted");
  expect(await next).toEqual(extraction("new"));
  expect(steps.slice(3)).toEqual(["terminate", "choose", "start webgpu", "extract new"]);
});
