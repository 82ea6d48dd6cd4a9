/** The ways that a text gets on the page: typed, picked as an example, or carried by a link. */

import { batch, signal } from "@preact/signals";
import loaders from "virtual:examples";
import { inputOf } from "../engine/input";
import { EXAMPLES, isExample } from "../examples";
import { shorten } from "../format";
import { fragmentOf, readFragment } from "../link";
import { newEntity } from "../work/edits";
import { newKey, newDoc, predictionOf, type Doc } from "../work/doc";
import { prepared } from "./answers";
import { openedLink } from "./linked-pair";
import { BUNDLED, mayDownload } from "./model";
import { complain, notice, tell } from "./notices";
import { pair } from "./selection";
import { currentKey, entityByKey, openScratch, ordered, doc } from "./workspace";

/** The engine's limit is checked here too, before the text is laid out or the model downloaded. */
const MAX_TEXT_BYTES = 2_000_000;
const ID_LENGTH = 40;
const MAX_EARLIER_DRAFTS = 3;

export const draft = signal<string>(EXAMPLES[0].text);
/** Whether the box to type in is shown. */
export const composing = signal(true);
/** Why the draft was not read. */
export const objection = signal("");
/** A person's own texts that an example or a link has replaced in the box, with the latest first. */
export const earlierDrafts = signal<string[]>([]);
let latest = 0;

/** Puts `text` in the box, and keeps what was there if the person wrote or pasted it. */
function replaceDraft(text: string): void {
  const isOwn = draft.value.trim() !== "" && !isExample(draft.value);
  const kept = new Set(isOwn ? [draft.value, ...earlierDrafts.value] : earlierDrafts.value);
  kept.delete(text);
  batch(() => {
    earlierDrafts.value = [...kept].slice(0, MAX_EARLIER_DRAFTS);
    draft.value = text;
  });
}

/** Reads an example or an earlier draft in place of the text in the box. */
export function switchToText(text: string): Promise<void> {
  replaceDraft(text);
  return readDraft();
}

/** Whether reading the draft starts a download that the person has not yet agreed to. */
export function draftNeedsDownload(): boolean {
  return !mayDownload.value && draft.value.trim() !== "" && !isExample(draft.value);
}

/** The button that calls this names the size of any download, so pressing it is consent. */
export async function submitDraft(): Promise<void> {
  const needsDownload = draftNeedsDownload();
  await readDraft();
  if (needsDownload && !objection.value) mayDownload.value = true;
}

/** Goes back to a text's corrections if it has any, or they would seem lost. */
function readDraft(): Promise<void> {
  const text = draft.value;
  const corrected = ordered.value.findLast((it) => it.entities !== null && it.text === text);
  return readText(text, corrected);
}

export async function readText(given: string, corrected?: Doc): Promise<void> {
  // Half a surrogate pair has no UTF-8.
  const text = given.replace(/\p{Surrogate}/gu, "\uFFFD");
  objection.value = objectionTo(text);
  if (objection.value) return;
  const turn = ++latest;
  const index = EXAMPLES.findIndex((example) => example.text === text);
  // The model can read an example too, should its prepared result not load.
  const example = (await loaders[index]?.().catch(() => undefined))?.default;
  if (turn !== latest) return;
  batch(() => {
    prepared.value = example ? { ...example, input: inputOf(example.extraction) } : null;
    if (corrected) {
      currentKey.value = corrected.key;
      const afresh = { label: "Start afresh", run: () => void readText(text) };
      tell("You have worked on this text, so here it is as you left it.", afresh);
      return;
    }
    const id = EXAMPLES[index]?.title ?? shorten(text.trim(), ID_LENGTH);
    openScratch(newDoc(id, text), example && predictionOf(example.extraction, BUNDLED.id, null));
  });
}

function objectionTo(text: string): string {
  if (text.trim() === "") return "There is no text to read. Paste some, or pick an example.";
  if (new TextEncoder().encode(text).length <= MAX_TEXT_BYTES) return "";
  return `This text is over the limit of ${MAX_TEXT_BYTES / 1e6} MB. Read it in parts.`;
}

/** Opens the link in the address, and returns whether that worked. */
export async function openLink(): Promise<boolean> {
  const fragment = location.hash;
  // The fragment is removed, or a reload would open it again in place of the work done since.
  history.replaceState(null, "", location.pathname + location.search);
  try {
    const { text, sentences, entities, pair: linked } = await readFragment(fragment);
    const refusal = objectionTo(text);
    if (refusal) throw new Error(refusal);
    if (entities) {
      const id = shorten(text.trim(), ID_LENGTH);
      const keyed = entities.map((it) => newEntity(text, newKey(), it.type, it.mentions));
      openScratch({ ...newDoc(id, text), sentences, entities: keyed });
    } else {
      await readText(text);
    }
    batch(() => {
      openedLink.value = linked ? { key: currentKey.value, pair: linked } : null;
      replaceDraft(text);
      composing.value = true;
    });
    return true;
  } catch (error) {
    complain(error);
    return false;
  }
}

export async function copyLink(): Promise<void> {
  if (!doc.value) return;
  const { text, sentences, entities } = doc.value;
  const [head, tail] = [pair.value?.head, pair.value?.tail].map(
    (key) => entityByKey.value.get(key ?? "")?.mentions[0],
  );
  const fragment = await fragmentOf({
    text,
    sentences: entities ? sentences : [],
    entities: entities?.map(({ type, mentions }) => ({ type, mentions })) ?? null,
    pair: head && tail && { head, tail, relation: pair.value?.relation },
  });
  const link = location.origin + location.pathname + fragment;
  try {
    await navigator.clipboard.writeText(link);
    notice.value = {
      message: "Link copied. It holds the whole text, so whoever has it can read that.",
    };
  } catch {
    notice.value = { message: "The browser would not copy the link. Here it is:", details: [link] };
  }
}
