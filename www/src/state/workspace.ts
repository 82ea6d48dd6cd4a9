/** The documents, which of them is open, and undo. */

import { batch, computed, signal } from "@preact/signals";
import type { Imported } from "../work/exchange";
import { NO_HISTORY, record, travel, type History } from "../work/history";
import { annotated, type Annotated, type Prediction, type Sheet } from "../work/sheet";

export const sheets = signal<ReadonlyMap<string, Sheet>>(new Map());
export const predictions = signal<ReadonlyMap<string, Prediction>>(new Map());
/** The text read last. Its first edit makes it one of `sheets`; until then the next replaces it. */
export const scratch = signal<Sheet | null>(null);
export const currentKey = signal<string | null>(null);
const histories = signal<ReadonlyMap<string, History<Sheet>>>(new Map());

export const ordered = computed(() => [...sheets.value.values()].sort((a, b) => a.order - b.order));

export const sheet = computed(() => {
  const key = currentKey.value ?? "";
  return sheets.value.get(key) ?? (scratch.value?.key === key ? scratch.value : null);
});
export const prediction = computed(() => predictions.value.get(currentKey.value ?? ""));
export const current = computed(() => sheet.value && annotated(sheet.value, prediction.value));

// Each of these changes only when its part does, so a decision redraws no text.
const NONE: never[] = [];
export const text = computed(() => sheet.value?.text ?? "");
export const sentences = computed(() => (current.value ?? sheet.value)?.sentences ?? NONE);
export const entities = computed(() => current.value?.entities ?? NONE);
export const entityByKey = computed(() => new Map(entities.value.map((it) => [it.key, it])));

export const undoHistory = computed<History<Sheet>>(
  () => histories.value.get(currentKey.value ?? "") ?? NO_HISTORY,
);

/** A copy of `map` with `entries` set, or deleted where they have no value. */
export function changed<V>(
  map: ReadonlyMap<string, V>,
  entries: (readonly [string, V | undefined])[],
): ReadonlyMap<string, V> {
  const copy = new Map(map);
  for (const [key, value] of entries) {
    if (value === undefined) copy.delete(key);
    else copy.set(key, value);
  }
  return copy;
}

export function setPrediction(key: string, value: Prediction | undefined): void {
  predictions.value = changed(predictions.value, [[key, value]]);
}

export function openScratch(next: Sheet | null, made?: Prediction): void {
  batch(() => {
    if (scratch.value) setPrediction(scratch.value.key, undefined);
    if (next && made) setPrediction(next.key, made);
    scratch.value = next;
    currentKey.value = next?.key ?? null;
  });
}

/** Puts documents at the end of the list. An id that is taken gets a number. */
export function addDocuments(documents: Imported[]): void {
  const ids = new Set(ordered.value.map(({ id }) => id));
  const numbers = new Map<string, number>();
  const first = (ordered.value.at(-1)?.order ?? 0) + 1;
  const added = documents.map(({ sheet: given }, index) => {
    let [id, number] = [given.id, numbers.get(given.id) ?? 1];
    while (ids.has(id)) id = `${given.id} (${++number})`;
    ids.add(id);
    numbers.set(given.id, number);
    return [given.key, { ...given, id, order: first + index }] as const;
  });
  const made = documents.flatMap((it) =>
    it.prediction ? [[it.sheet.key, it.prediction] as const] : [],
  );
  batch(() => {
    sheets.value = changed(sheets.value, added);
    predictions.value = changed(predictions.value, made);
  });
}

/** Gives a function that brings the document back. */
export function removeDocument(removed: Sheet): () => void {
  const made = predictions.value.get(removed.key);
  const at = ordered.value.indexOf(removed);
  const neighbour = ordered.value[at + 1] ?? ordered.value[at - 1];
  batch(() => {
    if (currentKey.value === removed.key) currentKey.value = neighbour?.key ?? null;
    sheets.value = changed(sheets.value, [[removed.key, undefined]]);
    setPrediction(removed.key, undefined);
  });
  return () =>
    batch(() => {
      sheets.value = changed(sheets.value, [[removed.key, removed]]);
      setPrediction(removed.key, made);
    });
}

/** With its first edit a document takes the model's entities as its own, so that no run moves them. */
export function edit(change: (sheet: Annotated) => Sheet): void {
  const before = current.value;
  const after = before && change(before);
  if (!before || !after || after === before) return;
  batch(() => {
    if (scratch.value?.key === before.key) {
      addDocuments([{ sheet: before }]);
      scratch.value = null;
    }
    replace(after, record(undoHistory.value, before));
  });
}

export function undo(): void {
  step("past");
}

export function redo(): void {
  step("future");
}

function step(towards: keyof History<Sheet>): void {
  const moved = sheet.value && travel(undoHistory.value, sheet.value, towards);
  if (moved) batch(() => replace(moved.value, moved.history));
}

function replace(version: Sheet, history: History<Sheet>): void {
  const { key, id, order } = sheet.value ?? version;
  sheets.value = changed(sheets.value, [[key, { ...version, key, id, order }]]);
  histories.value = changed(histories.value, [[key, history]]);
}

/** Takes another tab's versions. Undo starts afresh, or it would take that tab's work back too. */
export function adopt(versions: (readonly [string, Sheet | undefined])[]): void {
  batch(() => {
    sheets.value = changed(sheets.value, versions);
    histories.value = changed(
      histories.value,
      versions.map(([key]) => [key, undefined]),
    );
  });
}
