/** Mirrors the work into the database as it changes, and takes in what other tabs write. */

import { batch, effect, signal, type Signal } from "@preact/signals";
import { messageOf } from "../errors";
import { Database, DATABASE_NAME, LaterVersion } from "../work/database";
import type { Changes, Label, Stored } from "../work/database";
import { isFresh, newKey, type Doc } from "../work/doc";
import { aliases } from "./aliases";
import { composing, draft, earlierDrafts } from "./composer";
import { corpusChanges } from "./corpus";
import { ownLabels } from "./labels";
import { openedLink } from "./linked-pair";
import { bundledChosen, model, ownModel } from "./model";
import { notice, tasks } from "./notices";
import { savePastedText } from "./preferences";
import { soughtId } from "./schema";
import { dependOn } from "./signals";
import { addDocuments, changed, currentKey, openScratch } from "./workspace";
import { storedPredictions, replaceDocuments, scratch, docs } from "./workspace";

export type Saving =
  { kind: "saved" | "saving" } | { kind: "failed"; cause: string; laterVersion: boolean };

/** The keys that a tab has written in each store, which it tells the other tabs. */
type WrittenKeys = Record<"docs" | "predictions" | "labels" | "settings", string[]>;
type Broadcast = WrittenKeys | "cleared";

export const saving = signal<Saving>({ kind: "saved" });

const SETTINGS: Record<string, Signal<unknown>> = {
  draft,
  earlierDrafts,
  openedLink,
  composing,
  scratch,
  currentKey,
  ownModel,
  bundledChosen,
  aliases,
};
/** Every tab follows these settings. For the others, each tab keeps its own value. */
const SHARED_SETTINGS = ["ownModel", "bundledChosen", "aliases"];
const PASTED_TEXT_SETTINGS = ["draft", "earlierDrafts", "openedLink", "scratch"];

const PREDICTIONS_AT_ONCE = 25;

const database = new Database();
const otherTabs = new BroadcastChannel(DATABASE_NAME);
/** What the database held when this tab last read or wrote it. */
const known = {
  docs: new Map<string, Stored>(),
  predictions: new Map<string, unknown>(),
  labels: new Map<string, unknown>(),
  settings: new Map<string, unknown>(),
};
let queue = Promise.resolve();
let savePending = false;

function inTurn(work: () => Promise<void> | void): Promise<void> {
  return (queue = queue.then(work).catch((error: unknown) => {
    const cause = messageOf(error) || (error as Error).name;
    saving.value = { kind: "failed", cause, laterVersion: error instanceof LaterVersion };
  }));
}

/** Settles once every saved prediction is back, which in a corpus is after the page is shown. */
export let fullyRestored = Promise.resolve();

export function restore(): Promise<void> {
  return inTurn(async () => {
    const { predicted, ...contents } = await database.readAll();
    Object.assign(known, contents);
    batch(() => {
      docs.value = new Map([...contents.docs].map(([key, { doc }]) => [key, doc]));
      ownLabels.value = new Map(contents.labels);
      for (const [name, setting] of Object.entries(SETTINGS)) {
        if (contents.settings.has(name)) setting.value = contents.settings.get(name);
      }
      // Another tab may have edited the pasted text since, which made it a document.
      if (docs.value.has(scratch.value?.key ?? "")) scratch.value = null;
    });
    await restorePredictions([currentKey.value ?? ""]);
    fullyRestored = restoreInBatches(predicted);
  });
}

async function restoreInBatches(keys: string[]): Promise<void> {
  for (let start = 0; start < keys.length; start += PREDICTIONS_AT_ONCE) {
    await inTurn(() => restorePredictions(keys.slice(start, start + PREDICTIONS_AT_ONCE)));
  }
}

async function restorePredictions(keys: string[]): Promise<void> {
  const stored = await database.readEntries("predictions", keys);
  // A prediction that was made meanwhile is newer than the stored one.
  const missing = stored.filter(([key]) => !storedPredictions.value.has(key));
  for (const [key, value] of missing) remember(known.predictions, key, value);
  storedPredictions.value = changed(storedPredictions.value, missing);
}

export function startSaving(onCleared: () => void): void {
  effect(() => {
    dependOn(docs, storedPredictions, ownLabels, savePastedText, ...Object.values(SETTINGS));
    save();
  });
  otherTabs.onmessage = ({ data }: MessageEvent<Broadcast>) => {
    if (data !== "cleared") {
      void inTurn(() => takeIn(data));
      return;
    }
    void inTurn(forgetAll).then(onCleared);
  };
  addEventListener("beforeunload", (event) => {
    if (pendingChanges().docs.length > 0) event.preventDefault();
  });
}

export function save(): void {
  if (saving.peek().kind === "saved") saving.value = { kind: "saving" };
  if (savePending) return;
  savePending = true;
  void inTurn(async () => {
    savePending = false;
    try {
      await write(pendingChanges());
    } catch (error) {
      // A full disk may refuse a model or its predictions, and still have room for decisions.
      const { docs, plain } = pendingChanges();
      await write({ docs, plain: plain.filter(({ store }) => store === "labels") });
      throw error;
    }
    const more = savePending as boolean;
    saving.value = { kind: more ? "saving" : "saved" };
  });
}

function pendingChanges(): Changes {
  const now = docs.peek();
  const settings = Object.entries(SETTINGS).filter(
    ([name]) => savePastedText.peek() === "on" || !PASTED_TEXT_SETTINGS.includes(name),
  );
  const wanted = {
    predictions: new Map([...storedPredictions.peek()].filter(([key]) => now.has(key))),
    labels: ownLabels.peek(),
    settings: new Map(settings.map(([name, setting]) => [name, setting.peek()])),
  };
  const keysOf = (...maps: ReadonlyMap<string, unknown>[]) => [
    ...new Set(maps.flatMap((map) => [...map.keys()])),
  ];
  return {
    docs: keysOf(now, known.docs)
      .filter((key) => now.get(key) !== known.docs.get(key)?.doc)
      .map((key) => ({ key, doc: now.get(key), lastRead: known.docs.get(key)?.revision })),
    plain: (["predictions", "labels", "settings"] as const).flatMap((store) =>
      keysOf(wanted[store], known[store])
        .map((key) => ({ store, key, value: wanted[store].get(key) }))
        .filter(({ key, value }) => value !== known[store].get(key)),
    ),
  };
}

function remember<V>(map: Map<string, V>, key: string, value: V | undefined): void {
  if (value === undefined) map.delete(key);
  else map.set(key, value);
}

async function write(changes: Changes): Promise<void> {
  if (changes.docs.length + changes.plain.length === 0) return;
  const stored = await database.write(changes);
  for (const { store, key, value } of changes.plain) remember(known[store], key, value);
  for (const [index, { key, doc }] of changes.docs.entries()) {
    const now = stored[index];
    remember(known.docs, key, now);
    if (now && now.doc !== doc) keepBoth(now.doc);
  }
  const keysIn = (name: keyof WrittenKeys) =>
    changes.plain.filter(({ store }) => store === name).map(({ key }) => key);
  const written: WrittenKeys = {
    docs: changes.docs.map(({ key }) => key),
    predictions: keysIn("predictions"),
    labels: keysIn("labels"),
    settings: keysIn("settings").filter((name) => SHARED_SETTINGS.includes(name)),
  };
  if (Object.values(written).some((keys) => keys.length > 0)) otherTabs.postMessage(written);
}

/** Two tabs changed one document at once. This tab's version becomes a document of its own. */
function keepBoth(theirs: Doc): void {
  const ours = docs.value.get(theirs.key);
  batch(() => {
    replaceDocuments([[theirs.key, theirs]]);
    if (!ours) return;
    const copy = { ...ours, key: newKey() };
    addDocuments([{ doc: copy, prediction: storedPredictions.value.get(ours.key) }]);
    if (currentKey.value === ours.key) currentKey.value = copy.key;
    const message = `Another tab changed “${ours.id}” at the same time. Both versions are kept.`;
    notice.value = { message, isError: true };
  });
}

async function takeIn(written: WrittenKeys): Promise<void> {
  const [versions, predicted, labels, settings] = await Promise.all([
    database.readEntries("docs", written.docs),
    database.readEntries("predictions", written.predictions),
    database.readEntries("labels", written.labels),
    database.readEntries("settings", written.settings),
  ]);
  // A document that this tab has changed too is left to `keepBoth`.
  const taken = versions.filter(([key]) => docs.value.get(key) === known.docs.get(key)?.doc);
  for (const [key, version] of taken) remember(known.docs, key, version);
  for (const [key, label] of labels) remember(known.labels, key, label);
  batch(() => {
    replaceDocuments(taken.map(([key, version]) => [key, version?.doc]));
    ownLabels.value = changed<Label>(ownLabels.value, labels);
    if (docs.value.has(scratch.value?.key ?? "")) scratch.value = null;
    for (const [name, value] of settings) {
      const setting = SETTINGS[name];
      if (!setting || value === undefined) continue;
      known.settings.set(name, value);
      setting.value = value;
    }
    // A fresh prediction stays, or tabs with different bundled models would take turns to rerun.
    const needed = predicted.filter(([key]) => {
      const doc = docs.value.get(key);
      return !doc || !isFresh(doc, storedPredictions.value.get(key), model.value.id);
    });
    for (const [key, value] of needed) remember(known.predictions, key, value);
    storedPredictions.value = changed(storedPredictions.value, needed);
  });
}

/** Deletes all that is saved, in every tab. Returns whether that worked. */
export async function clearAll(): Promise<boolean> {
  let cleared = false;
  await inTurn(async () => {
    await database.clear();
    otherTabs.postMessage("cleared" satisfies Broadcast);
    forgetAll();
    cleared = true;
  });
  return cleared;
}

function forgetAll(): void {
  for (const map of Object.values(known)) map.clear();
  for (const { control } of tasks.value) control.abort();
  batch(() => {
    openScratch(null);
    replaceDocuments([...docs.value.keys()].map((key) => [key, undefined]));
    storedPredictions.value = new Map();
    ownLabels.value = new Map();
    corpusChanges.value = [];
    aliases.value = [];
    bundledChosen.value = false;
    ownModel.value = openedLink.value = soughtId.value = notice.value = null;
    earlierDrafts.value = [];
    draft.value = "";
    composing.value = true;
  });
}
