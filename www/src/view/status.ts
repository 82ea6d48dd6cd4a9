import type { Actions } from "../actions";
import type { Backend, Progress } from "../engine/protocol";
import type { State, Store } from "../state";
import { byId, el } from "./dom";
import { count } from "./format";

const STAGES: Record<Progress["stage"], string> = {
  download: "Downloading the model",
  start: "Starting the model",
  entities: "Finding entities",
  relations: "Finding facts",
};

/** What the page is doing, and with which model on which back end. */
export function mountStatus(store: Store, actions: Actions): void {
  const box = byId("status", HTMLElement);
  const bar = byId("progress", HTMLProgressElement);
  const message = byId("message", HTMLElement);
  const amount = byId("amount", HTMLElement);
  const stop = byId("stop", HTMLButtonElement);
  const retry = byId("retry", HTMLButtonElement);
  stop.addEventListener("click", () => {
    actions.stop();
    retry.focus();
  });
  retry.addEventListener("click", () => {
    actions.retry();
    stop.focus();
  });

  store.watch(["status", "extraction"], (state) => {
    const { status, extraction } = state;
    const progress = status.kind === "busy" ? status.progress : null;
    box.dataset.state = status.kind;
    byId("results", HTMLElement).hidden = !extraction;

    // A screen reader speaks every write, so the numbers go beside the message.
    const text = describe(state);
    if (message.textContent !== text) message.textContent = text;
    amount.textContent = progress ? amountOf(progress) : "";
    if (progress?.total) bar.value = progress.done / progress.total;
    else bar.removeAttribute("value");

    // Choosing a pair is usually instant, and a bar would only flicker.
    bar.hidden = stop.hidden = status.kind !== "busy" || (extraction !== null && !progress);
    retry.hidden = status.kind !== "error" && status.kind !== "stopped";
  });

  store.watch(["backend"], ({ backend }) => {
    if (backend) showBackend(backend);
  });

  store.watch(["model"], ({ model }) => {
    if (!model) return;
    const size = `${Math.round(model.parameters / 1e6)} million parameters`;
    const relations = count(model.relations.length, "relation");
    byId("model", HTMLElement).textContent = `${model.name} · ${size} · ${relations}`;
  });
}

function describe({ status, extraction }: State): string {
  if ("message" in status) return status.message;
  if (status.kind === "stopped") return "Stopped.";
  if (status.kind === "busy" && status.progress) return STAGES[status.progress.stage];
  if (!extraction) return status.kind === "busy" ? "Getting ready" : "";
  const entities = count(extraction.entities.length, "entity", "entities");
  const found = `Found ${entities} and ${count(extraction.relations.length, "fact")}.`;
  const { language } = extraction;
  return language
    ? `This looks like ${language}, and the model reads only English. ${found}`
    : found;
}

function amountOf({ stage, done, total }: Progress): string {
  if (stage === "download") return `${(done / 1e6).toFixed(1)} of ${(total / 1e6).toFixed(1)} MB`;
  return total > 1 ? `${done} of ${total}` : "";
}

function showBackend(backend: Backend): void {
  const line = byId("backend", HTMLElement);
  const [name, detail] =
    backend.kind === "cpu"
      ? ["On the CPU", ` · ${backend.reason}`]
      : ["On WebGPU", backend.software ? " · a software adapter, so it is slow" : ""];
  line.replaceChildren(el("strong", {}, name), detail);
  line.dataset.backend = backend.kind;
  line.hidden = false;
}
