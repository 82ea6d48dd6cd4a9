/** Keeps the open document's prediction in step with its entities and with the model. */

import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { inputOf } from "../engine/input";
import type { Progress } from "../engine/protocol";
import type { Job } from "../engine/reader";
import { messageOf } from "../errors";
import { isFresh, predictionOf, type Doc, type Prediction } from "../work/doc";
import { download, knownRelations, mayDownload, model, reader, stopDownload } from "./model";
import { withSymmetry } from "./schema";
import { dependOn } from "./signals";
import { current, currentKey, entities, prediction, scratch } from "./workspace";
import { sentences, setPrediction, doc, docs, text } from "./workspace";

export type Status =
  | { kind: "done" | "asking" | "stopped" }
  /** With no progress, the work is expected to be brief. */
  | { kind: "busy"; progress: Progress | null }
  | { kind: "error"; message: string };

/** Why the engine is not to run, until the person says so or the document changes. */
const halt = signal<Status | null>(null);
const attempt = signal(0);
const progress = signal<Progress | null>(null);
const calls = signal(0);
let control = new AbortController();
/** A visit to a document outlasts its edits, since ending the worker would lose its cached scores. */
let visit = new AbortController();

/** Set while the engine can answer questions about the document as it is shown. */
export const session = signal<{ input: string; job: Job } | null>(null);

export const fresh = computed(() => {
  return doc.value !== null && isFresh(doc.value, prediction.value, model.value.id);
});

const hasEntities = computed(() => current.value !== null);

export const shownInput = computed(() =>
  hasEntities.value
    ? inputOf({ text: text.value, sentences: sentences.value, entities: entities.value })
    : null,
);

export const status = computed<Status>(() => {
  if (!mayDownload.value) return { kind: "asking" };
  if (halt.value) return halt.value;
  if (calls.value === 0) return { kind: "done" };
  return { kind: "busy", progress: download.value ?? progress.value };
});

export const halted = computed(() => halt.value !== null || !mayDownload.value);

/** Runs the model on any document, and keeps the result if the document is still there. */
export async function predict(target: Doc, job: Job): Promise<void> {
  const { id } = model.peek();
  const extraction = await reader().extract(inputOf(target), job);
  const latest = docs.peek().get(target.key) ?? scratch.peek();
  const made = withoutSchema(predictionOf(extraction, id, target.entities), reader().taughtNames);
  if (latest?.key === target.key && isFresh(latest, made, model.peek().id)) {
    setPrediction(target.key, { ...made, candidates: withSymmetry(made.candidates) });
  }
}

/** The schema's candidates change with each decision, so they are kept apart from a prediction. */
function withoutSchema(made: Prediction, names: string[]): Prediction {
  if (names.length === 0) return made;
  const candidates = made.candidates.filter(({ relation }) => !names.includes(relation));
  return { ...made, candidates, redefined: names.filter((id) => knownRelations.peek().has(id)) };
}

export function showProgress(next: Progress): void {
  progress.value = next;
}

/** Counts the page as busy until `work` ends or `wanted` is aborted, and shows its failure. */
export function track(wanted: AbortSignal, work: () => Promise<void>): void {
  let counted = true;
  const release = () => {
    if (counted) calls.value = calls.peek() - 1;
    if (calls.peek() === 0) progress.value = null;
    counted = false;
  };
  calls.value = calls.peek() + 1;
  wanted.addEventListener("abort", release);
  work().then(release, (error: unknown) => {
    if (!wanted.aborted) pause({ kind: "error", message: messageOf(error) });
  });
}

function pause(reason: Status): void {
  batch(() => {
    halt.value = reason;
    session.value = null;
    control.abort();
    visit.abort();
  });
}

export function stop(): void {
  pause({ kind: "stopped" });
  stopDownload();
}

export function retry(): void {
  attempt.value++;
}

export function startReading(): void {
  const visits = computed(() => dependOn(currentKey, model, attempt));
  let lastVisit: unknown;
  effect(() => {
    const [input, isUpToDate, allowed] = [shownInput.value, fresh.value, mayDownload.value];
    const isNewVisit = visits.value !== lastVisit;
    lastVisit = visits.value;
    untracked(() => {
      control.abort();
      control = new AbortController();
      if (isNewVisit || visit.signal.aborted) {
        visit.abort();
        visit = new AbortController();
      }
      halt.value = session.value = progress.value = null;
      const [signal, interrupt] = [control.signal, visit.signal];
      const onProgress = (next: Progress) => {
        if (!interrupt.aborted) progress.value = next;
      };
      const [target, job] = [doc.value, { signal, interrupt, onProgress }];
      if (!target || !allowed) return;
      if (isUpToDate && input !== null) session.value = { input, job };
      else track(signal, () => predict(target, job));
    });
  });
}
