/** Failures and races that a real worker cannot be made to give on demand. */

import { expect, test } from "@playwright/test";
import type { Explanation, Extraction } from "../src/document";
import type { WorkerLike } from "../src/engine/connection";
import type { Backend, Reply, Request } from "../src/engine/protocol";
import { Reader } from "../src/engine/reader";

const PAIR = { head: 0, tail: 1 };
const EXPLANATION: Explanation = { passage: null, scores: [], evidence: [], words: [] };

function extraction(text: string): Extraction {
  return { text, sentences: [], entities: [], relations: [] };
}

function soundReply(request: Request): Reply {
  const answers = {
    choose: { kind: "webgpu", software: false } as const,
    start: { name: "test", parameters: 0, relations: [] },
    extract: extraction("text" in request ? request.text : ""),
    explain: EXPLANATION,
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
        const detail = "text" in request ? request.text : "backend" in request && request.backend;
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

  const reader = new Reader(
    { runtime: new Uint8Array(), model: new Uint8Array() },
    { preference: "auto", spawn, onBackend: (b) => backends.push(b), onModel: () => undefined },
  );
  return { reader, steps, backends, send: (reply: Reply) => send(reply) };
}

const job = (signal = new AbortController().signal) => ({ signal, onProgress: () => undefined });
const failure = (message: string): Reply => ({ type: "failure", message });

test("a failed check moves the job to the CPU, with the reason", async () => {
  const { reader, steps, backends } = setUp({ "start webgpu": [failure("wrong numbers")] });
  expect(await reader.extract("a", job())).toEqual(extraction("a"));
  expect(steps).toEqual(["choose", "start webgpu", "terminate", "start cpu", "extract a"]);
  expect(backends.at(-1)).toEqual({ kind: "cpu", reason: "WebGPU failed: wrong numbers" });
});

test("a failure on the CPU too is an error, and the next job gets a new worker", async () => {
  const { reader } = setUp({ "extract a": [failure("first"), failure("second")] });
  await expect(reader.extract("a", job())).rejects.toThrow("second");
  expect(await reader.extract("a", job())).toEqual(extraction("a"));
});

test("after a device is lost while idle, an explanation reads the text again", async () => {
  const { reader, steps, send } = setUp();
  const shown = await reader.extract("a", job());
  send(failure("lost"));
  expect(await reader.explain(shown, PAIR, job())).toEqual(EXPLANATION);
  expect(steps.slice(3)).toEqual(["terminate", "start cpu", "extract a", "explain"]);
});

test("a pair is not explained by a worker that finds other entities", async () => {
  const { reader, steps } = setUp();
  const shown = { ...extraction("a"), entities: [{ name: "a", type: "PER", mentions: [] }] };
  expect(await reader.explain(shown, PAIR, job())).toEqual(extraction("a"));
  expect(steps).not.toContain("explain");
});

test("an abandoned job gives no answer, even if the worker does", async () => {
  const { reader, steps, send } = setUp({ "extract old": [null] });
  const request = new AbortController();
  const old = reader.extract("old", job(request.signal));
  await expect.poll(() => steps).toContain("extract old");
  request.abort();
  send({ type: "answer", answer: extraction("old") });
  await expect(old).rejects.toThrow("aborted");
  expect(steps).not.toContain("terminate");
});

test("an abandoned job that runs on loses its worker, and the GPU is not blamed", async () => {
  const { reader, steps } = setUp({ "extract old": [null] });
  const request = new AbortController();
  const old = reader.extract("old", job(request.signal));
  await expect.poll(() => steps).toContain("extract old");
  request.abort();
  const next = reader.extract("new", job());
  await expect(old).rejects.toThrow("aborted");
  expect(await next).toEqual(extraction("new"));
  expect(steps.slice(3)).toEqual(["terminate", "choose", "start webgpu", "extract new"]);
});
