/**
 * Keeps the model's schema in step with the definitions and the decisions, and the documents'
 * candidates in step with the schema. While there are no definitions, it asks the model nothing.
 */

import { batch, effect, untracked } from "@preact/signals";
import { inputOf, LOWEST_SCORE } from "../engine/input";
import type { Progress } from "../engine/protocol";
import type { Job } from "../engine/reader";
import { claimOf, isFresh, type Doc, type Prediction } from "../work/doc";
import type { Rescoring } from "../work/rescoring";
import { ownRelation } from "./labels";
import { lessonsFor } from "./lessons";
import { model, reader } from "./model";
import { complain, runTask } from "./notices";
import { halted, showProgress, track } from "./reading";
import { definedNames, definitions, taught, withSymmetry } from "./schema";
import { dependOn } from "./signals";
import { changed, currentKey, doc, docs, ordered, rescorings } from "./workspace";
import { scratch, storedPredictions } from "./workspace";

/** A document that the model has read, and whose candidates are not those of the present schema. */
interface Outdated {
  doc: Doc;
  basis: Prediction;
}

/** More than this many would take over a second to list. */
const MAX_CANDIDATES = 20_000;

/** The predictions whose reading the worker does not hold, so that scoring them takes the encoder. */
const notKept = new WeakSet<Prediction>();
let control = new AbortController();
let running: Promise<void> | null = null;
let hasChanged = false;
/** The JSON of the lessons that the worker has, or null while that is unsure. */
let version: string | null = null;
/** Reading a corpus again takes minutes, so a page that has only been reloaded does not start it. */
let rereading: "unwanted" | "wanted" | "running" | "cancelled" = "unwanted";

function wantedDefinitions() {
  return model.value.info.learns_relations ? definitions.value : [];
}

/** Whether there is a schema, and the model in use has read the document. */
export function takesSchema(target: Doc): boolean {
  const stored = storedPredictions.value.get(target.key);
  return wantedDefinitions().length > 0 && isFresh(target, stored, model.value.id);
}

function outdated(): Outdated[] {
  const relations = taught.value?.relations;
  if (!relations || taught.value?.model !== model.value) return [];
  return [...ordered.value, ...(scratch.value ? [scratch.value] : [])].flatMap((doc) => {
    const [basis, last] = [storedPredictions.value.get(doc.key), rescorings.value.get(doc.key)];
    if (!basis || (last?.basis === basis && last.relations === relations)) return [];
    return isFresh(doc, basis, model.value.id) ? { doc, basis } : [];
  });
}

async function teach(job: Job): Promise<void> {
  const [pupil, last] = [model.value, taught.value];
  const lessons = await lessonsFor(wantedDefinitions(), job);
  const wanted = JSON.stringify(lessons);
  if (last ? version === wanted : lessons.definitions.length === 0) return;
  version = null;
  const outcomes = await reader().teach(lessons, job);
  version = wanted;
  if (lessons.definitions.length === 0) {
    forget();
    return;
  }
  if (last && rereading === "unwanted") rereading = "wanted";
  taught.value = { model: pupil, outcomes, relations: new Set(reader().taughtNames) };
}

function forget(): void {
  batch(() => {
    taught.value = null;
    if (rescorings.peek().size > 0) rescorings.value = new Map();
  });
}

async function rescore(
  targets: Outdated[],
  mayEncode: boolean,
  job: Job,
  threshold = LOWEST_SCORE,
): Promise<void> {
  const schema = taught.value;
  if (!schema || targets.length === 0) return;
  const inputs = targets.map(({ doc, basis }) => inputOf({ ...basis, text: doc.text }));
  const answers = await reader().rescore(inputs, { mayEncode, threshold }, job);
  const made = targets.flatMap(({ doc, basis }, at) => {
    const answer = answers[at];
    notKept[answer ? "delete" : "add"](basis);
    if (!answer) return [];
    if ("error" in answer) complain(`${doc.id}: ${answer.error}`);
    const claims = ("error" in answer ? [] : answer.relations).map((fact) => ({
      ...claimOf(fact, basis.entities),
      label: ownRelation(fact.relation)?.label ?? fact.label,
    }));
    const candidates = withSymmetry(claims);
    const rescoring: Rescoring = { basis, relations: schema.relations, candidates };
    return [[doc.key, rescoring] as const];
  });
  if (taught.value !== schema) return;
  const removed = [...rescorings.value.keys()].filter((key) => !storedPredictions.value.has(key));
  rescorings.value = changed(rescorings.value, [
    ...removed.map((key) => [key, undefined] as const),
    ...made,
  ]);
}

/** Does all that is quick: the schema, then the open document, then those that the worker has kept. */
async function learn(signal: AbortSignal): Promise<void> {
  const job = { signal, onProgress: () => undefined };
  // One passage is over before a progress bar could be read.
  const onProgress = (progress: Progress) => progress.total > 1 && showProgress(progress);
  while (hasChanged) {
    hasChanged = false;
    await teach(job);
    const open = outdated().filter(({ doc }) => doc.key === currentKey.value);
    await rescore(open, true, { signal, onProgress });
    const kept = outdated().filter(({ basis }) => !notKept.has(basis));
    if (!(hasChanged as boolean)) await rescore(kept, false, job);
  }
}

function requestLearning(): void {
  hasChanged = true;
  if (running) return;
  const { signal } = control;
  const run = learn(signal).finally(() => {
    if (running === run) running = null;
  });
  running = run;
  track(signal, async () => {
    await run;
    // A change may have come after the last look, and before `running` was cleared.
    if (hasChanged) requestLearning();
    else if (rereading === "wanted") rereadCorpus();
  });
}

/** Settles once the open document and the kept ones have the scores of every decision so far. */
export async function learnt(): Promise<void> {
  while (running) await running.catch(() => undefined);
}

/** Gives the open document every candidate, however unlikely, until the schema next changes. */
export async function scoreEveryPair(): Promise<void> {
  const [open, basis] = [doc.value, rescorings.value.get(currentKey.value ?? "")?.basis];
  if (!open || !basis || halted.value) return;
  if (basis.entities.length ** 2 * definitions.value.length > MAX_CANDIDATES) return;
  const job = { signal: control.signal, onProgress: () => undefined };
  await rescore([{ doc: open, basis }], true, job, 0).catch(complain);
}

/** Encodes one outdated document at a time, so that a person's questions get their turn in between. */
export async function rescoreAll(
  isWanted: (doc: Doc) => boolean,
  signal: AbortSignal,
  report: (done: number, total: number) => void,
): Promise<void> {
  for (let done = 0; ; done++) {
    await learnt();
    const left = outdated().filter(({ doc }) => isWanted(doc));
    if (left.length === 0) return;
    report(done, done + left.length);
    await rescore(left.slice(0, 1), true, { signal, onProgress: () => undefined });
  }
}

/** Has the model read again whatever it read before there was a schema, or before a reload. */
export function rereadCorpus(): void {
  if (rereading === "running") return;
  rereading = "wanted";
  if (running || outdated().length === 0) return;
  rereading = "running";
  void runTask("Scoring your relations", async (signal, report) => {
    let end: typeof rereading = "cancelled";
    try {
      await rescoreAll(() => true, signal, report);
      end = "wanted";
    } finally {
      rereading = end;
    }
  });
}

export function startLearning(): void {
  let lastModel = model.peek();
  effect(() => {
    if (model.value !== lastModel || halted.value) {
      control.abort();
      [control, running] = [new AbortController(), null];
    }
    // Another model has another worker, which knows nothing yet.
    if (model.value !== lastModel) forget();
    lastModel = model.value;
    const isNeeded = wantedDefinitions().length > 0 || taught.peek() !== null;
    if (!isNeeded || halted.value) return;
    dependOn(docs, storedPredictions, currentKey);
    untracked(requestLearning);
  });
  // Only a new reading brings back the model's own candidates for a relation that was redefined.
  effect(() => {
    const isIncomplete = ({ redefined }: Prediction) =>
      redefined?.some((id) => !definedNames.value.has(id) && !taught.value?.relations.has(id));
    const stale = [...storedPredictions.value].filter(([, it]) => isIncomplete(it));
    if (stale.length === 0) return;
    const dropped = stale.map(([key]) => [key, undefined] as const);
    storedPredictions.value = changed(storedPredictions.value, dropped);
  });
}
