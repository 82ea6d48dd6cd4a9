import init, {
  Engine,
  markDecisions,
  onPanic,
  type NcdreError,
} from "../../generated/ncdre_web.js";

import { messageOf } from "../errors";
import type { Layout } from "../json.generated";
import { releaseBytes } from "../release-bytes";
import { chooseBackend, watchDevices } from "./gpu";
import { EXTRACT_OPTIONS } from "./input";
import type { Answers, Reply, Request } from "./protocol";

let engine: Engine | undefined;

function send(reply: Reply): void {
  self.postMessage(reply);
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

async function answer(request: Request): Promise<Answers[keyof Answers] | string> {
  switch (request.type) {
    case "choose":
      return chooseBackend(request.allowSoftware);
    case "start": {
      const { runtime, model } = request.files;
      await init({ module_or_path: runtime });
      onPanic((message) => fail(`the engine panicked (${message})`));
      if (request.backend === "webgpu") watchDevices(fail);
      engine = request.backend === "webgpu" ? await Engine.webgpu(model) : Engine.cpu(model);
      releaseBytes(model);
      return engine.info();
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

self.addEventListener("message", (event: MessageEvent<Request>) => {
  answer(event.data).then((answer) => send({ type: "answer", answer }), refuseOrFail);
});

// A trap inside a Rust future surfaces here, and leaves the call's own promise pending.
self.addEventListener("unhandledrejection", (event) => fail(event.reason));
