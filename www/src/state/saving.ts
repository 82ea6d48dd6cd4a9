/** Mirrors the work into the database as it changes, and takes in what other tabs write. */

import { batch, computed, effect, signal, type Signal } from "@preact/signals";
import { messageOf } from "../errors";
import { Database, DATABASE_NAME, LaterVersion } from "../work/database";
import type { Changes, Label, Stored } from "../work/database";
import { newKey, type Sheet } from "../work/sheet";
import { composing, draft } from "./composer";
import { ownLabels } from "./labels";
import { ownModel } from "./model";
import { notice, tasks } from "./notices";
import { dependOn } from "./signals";
import { addDocuments, adopt, changed, currentKey, openScratch } from "./workspace";
import { predictions, scratch, sheets } from "./workspace";

export type Saving =
  { kind: "saved" | "saving" } | { kind: "failed"; cause: string; laterVersion: boolean };

type News = { sheets: string[]; labels: string[] } | "cleared";

export const saving = signal<Saving>({ kind: "saved" });

const SETTINGS: Record<string, Signal<unknown>> = {
  draft,
  composing,
  scratch,
  currentKey,
  ownModel,
};

const PREDICTIONS_AT_ONCE = 25;

const database = new Database();
const otherTabs = new BroadcastChannel(DATABASE_NAME);
/** What the database held when this tab last read or wrote it. */
const known = {
  sheets: new Map<string, Stored>(),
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
      sheets.value = new Map([...contents.sheets].map(([key, { sheet }]) => [key, sheet]));
      ownLabels.value = new Map(contents.labels);
      for (const [name, setting] of Object.entries(SETTINGS)) {
        if (contents.settings.has(name)) setting.value = contents.settings.get(name);
      }
      // Another tab has edited it since.
      if (sheets.value.has(scratch.value?.key ?? "")) scratch.value = null;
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
  const stored = await database.read("predictions", keys);
  // One that was made meanwhile is the later.
  const missing = keys
    .map((key, index) => [key, stored[index]] as const)
    .filter(([key]) => !predictions.value.has(key));
  for (const [key, value] of missing) remember(known.predictions, key, value);
  predictions.value = changed(predictions.value, missing);
}

export function startSaving(onCleared: () => void): void {
  effect(() => {
    dependOn(sheets, predictions, ownLabels, ...Object.values(SETTINGS));
    save();
  });
  otherTabs.onmessage = ({ data }: MessageEvent<News>) => {
    if (data !== "cleared") {
      void inTurn(() => takeIn(data));
      return;
    }
    void inTurn(forgetAll).then(onCleared);
  };
  // Asked only of those with a corpus, since some browsers put the question to the person.
  const hasCorpus = computed(() => sheets.value.size > 1);
  effect(() => {
    if (hasCorpus.value && isSecureContext) navigator.storage.persist().catch(() => false);
  });
  addEventListener("beforeunload", (event) => {
    if (pendingChanges().sheets.length > 0) event.preventDefault();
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
      const { sheets, plain } = pendingChanges();
      await write({ sheets, plain: plain.filter(({ store }) => store === "labels") });
      throw error;
    }
    const more = savePending as boolean;
    saving.value = { kind: more ? "saving" : "saved" };
  });
}

function pendingChanges(): Changes {
  const now = sheets.peek();
  const wanted = {
    predictions: new Map([...predictions.peek()].filter(([key]) => now.has(key))),
    labels: ownLabels.peek(),
    settings: new Map(Object.entries(SETTINGS).map(([name, setting]) => [name, setting.peek()])),
  };
  const keysOf = (...maps: ReadonlyMap<string, unknown>[]) => [
    ...new Set(maps.flatMap((map) => [...map.keys()])),
  ];
  return {
    sheets: keysOf(now, known.sheets)
      .filter((key) => now.get(key) !== known.sheets.get(key)?.sheet)
      .map((key) => ({ key, sheet: now.get(key), lastRead: known.sheets.get(key)?.revision })),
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
  if (changes.sheets.length + changes.plain.length === 0) return;
  const stored = await database.write(changes);
  for (const { store, key, value } of changes.plain) remember(known[store], key, value);
  for (const [index, { key, sheet }] of changes.sheets.entries()) {
    const now = stored[index];
    remember(known.sheets, key, now);
    if (now && now.sheet !== sheet) keepBoth(now.sheet);
  }
  const news: News = {
    sheets: changes.sheets.map(({ key }) => key),
    labels: changes.plain.filter(({ store }) => store === "labels").map(({ key }) => key),
  };
  if (news.sheets.length + news.labels.length > 0) otherTabs.postMessage(news);
}

/** Two tabs changed one document at once. This tab's version becomes a document of its own. */
function keepBoth(theirs: Sheet): void {
  const ours = sheets.value.get(theirs.key);
  batch(() => {
    adopt([[theirs.key, theirs]]);
    if (!ours) return;
    const copy = { ...ours, key: newKey() };
    addDocuments([{ sheet: copy, prediction: predictions.value.get(ours.key) }]);
    if (currentKey.value === ours.key) currentKey.value = copy.key;
    const message = `Another tab changed “${ours.id}” at the same time. Both versions are kept.`;
    notice.value = { message, isError: true };
  });
}

async function takeIn(news: Exclude<News, "cleared">): Promise<void> {
  const stored = await database.read("sheets", news.sheets);
  const labels = await database.read("labels", news.labels);
  // A document with changes of this tab's own is left to `keepBoth`.
  const versions = news.sheets
    .map((key, index) => [key, stored[index]] as const)
    .filter(([key]) => sheets.value.get(key) === known.sheets.get(key)?.sheet);
  const newLabels = news.labels.map((key, index) => [key, labels[index]] as const);
  for (const [key, version] of versions) remember(known.sheets, key, version);
  for (const [key, label] of newLabels) remember(known.labels, key, label);
  batch(() => {
    adopt(versions.map(([key, version]) => [key, version?.sheet]));
    ownLabels.value = changed<Label>(ownLabels.value, newLabels);
    if (sheets.value.has(scratch.value?.key ?? "")) scratch.value = null;
  });
  await restorePredictions(news.sheets);
}

/** Deletes all that is saved, in every tab. Gives whether it could. */
export async function clearAll(): Promise<boolean> {
  let cleared = false;
  await inTurn(async () => {
    await database.clear();
    otherTabs.postMessage("cleared" satisfies News);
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
    adopt([...sheets.value.keys()].map((key) => [key, undefined]));
    predictions.value = new Map();
    ownLabels.value = new Map();
    ownModel.value = notice.value = null;
    draft.value = "";
    composing.value = true;
  });
}
