import init, {
  Engine,
  markDecisions,
  onPanic,
  testDevice,
  type NcdreError,
} from "../../generated/ncdre_web.js";

import { messageOf } from "../errors.js";
import type { Layout } from "../json.generated";
import { releaseBytes } from "../release-bytes.js";
import { EXTRACT_OPTIONS } from "./input.js";
import type { Answers, Files, Message, Reply, Request, Role } from "./protocol";
import { watchingDevices } from "./watch-devices.js";

let engine: Engine | undefined;
/** The jobs whose results the engine waits for, by number. */
const waiting = new Map<number, (values: Float32Array) => void>();
let jobCount = 0;

function send(reply: Reply, transfer: ArrayBuffer[] = []): void {
  self.postMessage(reply, { transfer });
}

function fail(error: unknown): void {
  send({ type: "failure", message: messageOf(error) });
}

/** A device's error ends the worker, and so does an error with no kind, such as a trap. */
function refuseOrFail(error: unknown): void {
  const kind = (error as Partial<NcdreError> | null)?.kind;
  if (kind === "input" || kind === "model") send({ type: "refusal", message: messageOf(error) });
  else fail(error);
}

function report(stage: "entities" | "relations", done: number, total: number): void {
  send({ type: "progress", progress: { stage, done, total } });
}

function started(): Engine {
  if (!engine) throw new Error("the engine has not been started");
  return engine;
}

async function startRuntime({ runtime }: Files): Promise<void> {
  await init({ module_or_path: runtime });
  onPanic((message) => fail(`the engine panicked (${message})`));
}

async function startEngine(model: Uint8Array, role: Role): Promise<Engine> {
  if (role === "gpu") return watchingDevices(fail, () => Engine.webgpu(model));
  return role === "reader" ? Engine.pooled(model, submit) : Engine.cpu(model);
}

function submit(jobs: string[], tokens: number): Promise<Float32Array>[] {
  send({ type: "jobs", first: jobCount, jobs, tokens });
  return jobs.map(() => new Promise((resolve) => waiting.set(jobCount++, resolve)));
}

async function work(jobs: string[]): Promise<void> {
  const sample = started().takeSample();
  const results = await started().work(jobs);
  const buffers = results.map(({ buffer }) => buffer);
  send({ type: "results", results, sample }, buffers);
}

/** Returns a function that gives the number of dispatches since this call. */
function countDispatches(): () => number {
  let count = 0;
  // eslint-disable-next-line @typescript-eslint/unbound-method -- called with its `this` below
  const { dispatchWorkgroups } = GPUComputePassEncoder.prototype;
  GPUComputePassEncoder.prototype.dispatchWorkgroups = function (...counts) {
    count++;
    dispatchWorkgroups.apply(this, counts);
  };
  return () => count;
}

async function answer(request: Request): Promise<Answers[keyof Answers] | string> {
  switch (request.type) {
    case "start":
      await startRuntime(request.files);
      engine = await startEngine(request.files.model, request.role);
      releaseBytes(request.files.model);
      return engine.info();
    case "race":
      return { minTokens: await started().race(request.sample, request.cpuWorkers) };
    case "testDevice": {
      const { files, adapter } = request;
      await startRuntime(files);
      const dispatches = adapter ? countDispatches() : () => 0;
      const print = (line: string) => send({ type: "line", line });
      await watchingDevices(fail, () =>
        testDevice(files.model, adapter?.name, adapter?.software ?? false, dispatches, print),
      );
      return null;
    }
    case "extract":
      return started().extractDocument(request.input, report, EXTRACT_OPTIONS);
    case "teach":
      if (request.lessons.definitions.length > 0) {
        return started().teach(JSON.stringify(request.lessons));
      }
      await started().setSchema();
      return [];
    case "rescore": {
      const options = JSON.stringify({ threshold: request.threshold, skipUnknownTypes: true });
      return started().rescore(request.inputs, request.mayEncode, report, options);
    }
    case "meaning":
      return { relation: started().meaning(request.name) };
    case "markDecisions":
      return `[${request.documents.map(markDecisions).join()}]`;
    case "readSchema":
      return started().readSchema(request.text);
    case "writeSchema":
      return { text: started().writeSchema(JSON.stringify(request.lessons)) };
    case "explain": {
      const { head, tail, relation } = request.pair;
      return started().explain(head, tail, relation);
    }
    case "whatIf": {
      const { head, tail, relation } = request.pair;
      const spans = JSON.stringify(request.masked);
      return started().whatIf(head, tail, relation, spans);
    }
    case "figure": {
      const { head, tail, relation } = request.pair;
      return { svg: await started().figure(head, tail, relation, JSON.stringify(request.masked)) };
    }
    case "lookInside": {
      const { head, tail, relation } = request.pair;
      const found = await started().lookInside(head, tail, relation);
      if (!found) return null;
      return { ...(JSON.parse(found.layout) as Layout), smMsa: found.smMsa, cMsa: found.cMsa };
    }
  }
}

self.addEventListener("message", ({ data }: MessageEvent<Message>) => {
  if (data.type === "result") {
    waiting.get(data.job)?.(data.values);
    waiting.delete(data.job);
  } else if (data.type === "work") {
    work(data.jobs).catch(fail);
  } else {
    waiting.clear();
    answer(data).then((answer) => send({ type: "answer", answer }), refuseOrFail);
  }
});

// A trap inside a Rust future surfaces here, and leaves the call's own promise pending.
self.addEventListener("unhandledrejection", (event) => fail(event.reason));
