/** Changes to the list of documents, each of which can be undone as a whole. */

import { batch, signal } from "@preact/signals";
import { count } from "../format";
import type { Doc } from "../work/doc";
import type { Imported } from "../work/exchange";
import { notice, tell, type Action } from "./notices";
import { changed, currentKey, docs, ordered, replaceDocuments } from "./workspace";
import { storedPredictions } from "./workspace";

/** Undo keeps removed documents in memory, and one change may remove thousands. */
const DEPTH = 20;

export interface CorpusChange {
  /** What was done, as it reads after "Undo": "removing 3 documents". */
  description: string;
  /** Each changed document's key, with its version before and after. Undefined means absent. */
  versions: { key: string; before: Imported | undefined; after: Doc | undefined }[];
  /** Undoes whatever else was changed along with the documents. */
  onUndo?: () => void;
}

/** The changes that can be undone, with the latest last. */
export const corpusChanges = signal<CorpusChange[]>([]);

/** Runs `change`, records what it did to the documents, and returns a notice's Undo button. */
export function changeCorpus(
  description: string,
  change: () => void,
  onUndo?: () => void,
): Action | undefined {
  const [oldDocs, oldPredictions] = [docs.value, storedPredictions.value];
  batch(change);
  const versions = [...new Set([...oldDocs.keys(), ...docs.value.keys()])]
    .filter((key) => oldDocs.get(key) !== docs.value.get(key))
    .map((key) => {
      const doc = oldDocs.get(key);
      const before = doc && { doc, prediction: oldPredictions.get(key) };
      return { key, before, after: docs.value.get(key) };
    });
  if (versions.length === 0 && !onUndo) return undefined;
  const record = { description, versions, onUndo };
  corpusChanges.value = [...corpusChanges.value.slice(1 - DEPTH), record];
  return { label: "Undo", run: () => undoCorpusChange(record) };
}

/** A document that was edited after the change is left alone, since that edit would be lost. */
export function undoCorpusChange(record: CorpusChange): void {
  if (!corpusChanges.value.includes(record)) return;
  const untouched = record.versions.filter(({ key, after }) => docs.value.get(key) === after);
  batch(() => {
    corpusChanges.value = corpusChanges.value.filter((it) => it !== record);
    setDocuments(untouched.map(({ key, before }) => [key, before]));
    record.onUndo?.();
    notice.value = null;
  });
  const kept = record.versions.length - untouched.length;
  if (kept > 0) tell(`Undone, except for ${count(kept, "document")} that you have changed since.`);
}

/** Replaces or removes documents. If the open one is removed, its nearest neighbour is opened. */
export function setDocuments(versions: (readonly [string, Imported | undefined])[]): void {
  const [list, wasOpen] = [ordered.value, currentKey.value];
  const at = list.findIndex(({ key }) => key === wasOpen);
  batch(() => {
    replaceDocuments(versions.map(([key, version]) => [key, version?.doc]));
    storedPredictions.value = changed(
      storedPredictions.value,
      versions.map(([key, version]) => [key, version?.prediction]),
    );
    if (wasOpen !== null && (at < 0 || docs.value.has(wasOpen))) return;
    const nearestFirst = [...list.slice(at + 1), ...list.slice(0, at + 1).reverse()];
    const next = nearestFirst.find(({ key }) => docs.value.has(key)) ?? ordered.value[0];
    currentKey.value = next?.key ?? null;
  });
}

export function removeDocuments(removed: Doc[]): void {
  const what =
    removed.length === 1 ? `“${removed[0]?.id ?? ""}”` : count(removed.length, "document");
  const remove = () => setDocuments(removed.map(({ key }) => [key, undefined]));
  tell(`Removed ${what}.`, changeCorpus(`removing ${what}`, remove));
}
