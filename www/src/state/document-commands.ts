/** Steps through the documents, marks them done, and runs the model over many. */

import { batch } from "@preact/signals";
import { messageOf } from "../errors";
import { count } from "../format";
import { markDone, reopen } from "../work/edits";
import { isFresh, type Doc } from "../work/doc";
import { composing } from "./composer";
import { facts, filteredFacts, relationFilter, search } from "./facts";
import { mayDownload, model, reader } from "./model";
import { notice, runTask, tell } from "./notices";
import { dialog } from "./preferences";
import { fresh, predict, status } from "./reading";
import { soughtId } from "./schema";
import { current, currentKey, edit, ordered, predictions, docs } from "./workspace";

export function openDocument(key: string): void {
  batch(() => {
    currentKey.value = key;
    composing.value = false;
  });
}

export function openCorpusGraph(): void {
  if (docs.value.size > 0) dialog.value = "graph";
  else tell("Open some documents to see their graph.");
}

export function currentIndex(): number {
  return ordered.value.findIndex(({ key }) => key === currentKey.value);
}

export function stepDocument(step: 1 | -1): void {
  const next = ordered.value[currentIndex() + step];
  if (next) openDocument(next.key);
}

export function openNextUnfinished(): void {
  const at = currentIndex();
  const others = [...ordered.value.slice(at + 1), ...ordered.value.slice(0, Math.max(at, 0))];
  const next = others.find(({ done }) => !done);
  if (next) openDocument(next.key);
  else tell("No other document is unfinished.");
}

export function toggleDone(): void {
  const key = currentKey.value;
  // Training would take the absence of the facts that are on their way as gold.
  const isReading = () => currentKey.value === key && !fresh.value && status.value.kind === "busy";
  if (!current.value?.done && isReading()) {
    tell("Not marked done: the model is still reading. Wait for its facts.", undefined, isReading);
    return;
  }
  if (!current.value) {
    tell("Not marked done: the model has not read this text.");
    return;
  }
  if (current.value.done) {
    edit(reopen);
    return;
  }
  const undecided = (list: typeof facts) => list.value.filter((it) => it.status === "predicted");
  const hidden = undecided(facts).length - undecided(filteredFacts).length;
  if (hidden > 0) {
    search.value = relationFilter.value = "";
    soughtId.value = null;
    tell(`The filter hid ${count(hidden, "undecided fact")}. Look them over, then mark it done.`);
    return;
  }
  const standing = facts.value.filter((it) => it.status !== "rejected").length;
  const left = undecided(facts).length;
  edit((doc) => markDone(doc, facts.value));
  const finished = current.value;
  const more = ordered.value.some(({ done }) => !done);
  tell(
    `Done. Training will take ${count(standing, "fact")} as right` +
      `${left > 0 ? `, ${left} of them undecided,` : ""} and any other as wrong.`,
    more ? { label: "Next unfinished", run: openNextUnfinished } : undefined,
    () => docs.value.get(finished.key) === finished,
  );
}

let lastRun = new AbortController();

export function isStale(doc: Doc): boolean {
  return !isFresh(doc, predictions.value.get(doc.key), model.value.id);
}

/** Reads one document at a time, so that the open document's questions get their turn in between. */
export function predictAll(wanted: (doc: Doc) => boolean): Promise<void> {
  lastRun.abort();
  const keys = ordered.value.filter((it) => wanted(it) && isStale(it)).map(({ key }) => key);
  if (keys.length === 0) return Promise.resolve();
  mayDownload.value = true;
  lastRun = new AbortController();
  const run = async (signal: AbortSignal, report: (done: number, total: number) => void) => {
    const job = { signal, onProgress: () => undefined };
    const failures: string[] = [];
    for (const [index, key] of keys.entries()) {
      report(index, keys.length);
      // A model that cannot start ends the run. A document that cannot be read does not.
      await reader().info(job);
      const doc = docs.value.get(key);
      if (!doc || !isStale(doc)) continue;
      await predict(doc, job).catch((error: unknown) => {
        signal.throwIfAborted();
        failures.push(`${doc.id}: ${messageOf(error)}`);
      });
    }
    const message = `Predicted ${count(keys.length - failures.length, "document")}.`;
    notice.value = { message, details: failures, isError: failures.length > 0 };
  };
  return runTask("Predicting documents", run, lastRun);
}
