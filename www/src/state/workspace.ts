/** The documents, which of them is open, and undo. */

import { batch, computed, signal } from "@preact/signals";
import type { Imported } from "../work/exchange";
import { fingerprint } from "../work/fingerprint";
import { NO_HISTORY, record, travel, type History } from "../work/history";
import { annotated, type Annotated, type Prediction, type Doc } from "../work/doc";
import { withRescoring, type Rescoring } from "../work/rescoring";

export const docs = signal<ReadonlyMap<string, Doc>>(new Map());
/** What the model found for its own relations, which is saved with the work. */
export const storedPredictions = signal<ReadonlyMap<string, Prediction>>(new Map());
export const rescorings = signal<ReadonlyMap<string, Rescoring>>(new Map());
/** The candidates of every relation: the model's own, and those of the schema. */
export const predictions = computed<ReadonlyMap<string, Prediction>>(() => {
  const [stored, named] = [storedPredictions.value, rescorings.value];
  if (named.size === 0) return stored;
  return new Map(Array.from(stored, ([key, it]) => [key, withRescoring(it, named.get(key))]));
});
/** The text read last. Its first edit makes it one of `docs`; until then the next replaces it. */
export const scratch = signal<Doc | null>(null);
export const currentKey = signal<string | null>(null);
const histories = signal<ReadonlyMap<string, History<Doc>>>(new Map());

export const ordered = computed(() => [...docs.value.values()].sort((a, b) => a.order - b.order));

export const doc = computed(() => {
  const key = currentKey.value ?? "";
  return docs.value.get(key) ?? (scratch.value?.key === key ? scratch.value : null);
});
export const prediction = computed(() => predictions.value.get(currentKey.value ?? ""));
/** The open document with its entities, or null while it has none. */
export const current = computed(() => doc.value && annotated(doc.value, prediction.value));

// Each of these changes only when its part does, so a decision redraws no text.
const NONE: never[] = [];
export const text = computed(() => doc.value?.text ?? "");
export const sentences = computed(() => (current.value ?? doc.value)?.sentences ?? NONE);
export const entities = computed(() => current.value?.entities ?? NONE);
export const entityByKey = computed(() => new Map(entities.value.map((it) => [it.key, it])));

export const undoHistory = computed<History<Doc>>(
  () => histories.value.get(currentKey.value ?? "") ?? NO_HISTORY,
);

/** Returns a copy of `map` with `entries` set, or deleted where they have no value. */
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
  storedPredictions.value = changed(storedPredictions.value, [[key, value]]);
}

export function openScratch(next: Doc | null, made?: Prediction): void {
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
  const added = documents.map(({ doc: given }, index) => {
    let [id, number] = [given.id, numbers.get(given.id) ?? 1];
    while (ids.has(id)) id = `${given.id} (${++number})`;
    ids.add(id);
    numbers.set(given.id, number);
    return [given.key, { ...given, id, order: first + index }] as const;
  });
  const made = documents.flatMap((it) =>
    it.prediction ? [[it.doc.key, it.prediction] as const] : [],
  );
  batch(() => {
    docs.value = changed(docs.value, added);
    storedPredictions.value = changed(storedPredictions.value, made);
  });
}

/** With its first edit a document takes the model's entities as its own, so that no run moves them. */
export function edit(change: (doc: Annotated) => Doc): void {
  const before = current.value;
  const after = before && change(before);
  if (!before || !after || after === before) return;
  batch(() => {
    if (scratch.value?.key === before.key) {
      addDocuments([{ doc: before }]);
      scratch.value = null;
    }
    const baseline = before.baseline ?? fingerprint(before);
    replace({ ...after, baseline, editedAt: Date.now() }, record(undoHistory.value, before));
  });
}

export function undo(): void {
  step("past");
}

export function redo(): void {
  step("future");
}

function step(towards: keyof History<Doc>): void {
  const moved = doc.value && travel(undoHistory.value, doc.value, towards);
  if (moved) batch(() => replace(moved.value, moved.history));
}

function replace(version: Doc, history: History<Doc>): void {
  const { key, id, order } = doc.value ?? version;
  docs.value = changed(docs.value, [[key, { ...version, key, id, order }]]);
  histories.value = changed(histories.value, [[key, history]]);
}

/**
 * Sets or deletes documents from outside their own edits, as another tab does. A replaced
 * document's undo history is dropped, or an undo would take the replacement back too.
 */
export function replaceDocuments(versions: (readonly [string, Doc | undefined])[]): void {
  batch(() => {
    docs.value = changed(docs.value, versions);
    histories.value = changed(
      histories.value,
      versions.map(([key]) => [key, undefined]),
    );
  });
}
