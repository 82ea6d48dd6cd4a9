/** What a person can do to the words or the mention at the cursor, by button or by key. */

import { batch, computed } from "@preact/signals";
import { count } from "../format";
import { contains, outerFirst, sameSpan } from "../spans";
import { moveEdge, wordAfter, wordBefore, type Edge } from "../words";
import * as edits from "../work/edits";
import { entityAt, newKey, tripleKey, type KeyedFact } from "../work/doc";
import { heatmap } from "./answers";
import { nameOf } from "./facts";
import { tell } from "./notices";
import { askForEntity, askForType } from "./picker";
import { anchor, cursor, holdChoice, isMentionPicked, pickEntity, placeCursor } from "./selection";
import { reveal, toggleMask, type Cursor } from "./selection";
import { current, edit, entities, text, undo } from "./workspace";

/** Every mention, in text order. */
export const mentions = computed(() =>
  entities.value
    .flatMap(({ key, type, mentions }) => mentions.map((span) => ({ ...span, entity: key, type })))
    .sort(outerFirst),
);

function moveTo(at: Cursor | null | undefined): void {
  if (!at) return;
  batch(() => {
    placeCursor(at);
    reveal.value = at;
  });
}

export function stepWord(step: 1 | -1): void {
  const at = cursor.value;
  if (!at) moveTo(wordAfter(text.value, heatmap.value?.passage.start ?? 0));
  else moveTo(step > 0 ? wordAfter(text.value, at.end) : wordBefore(text.value, at.start));
}

export function stepMention(step: 1 | -1): void {
  const all = mentions.value;
  const at: Cursor = cursor.value ?? { start: heatmap.value?.passage.start ?? 0, end: 0 };
  const index = all.findIndex((it) => it.entity === at.entity && sameSpan(it, at));
  if (index >= 0) moveTo(all[index + step]);
  else if (step > 0) moveTo(all.find((it) => it.end > at.start));
  else moveTo(all.findLast((it) => it.start <= at.start));
}

/** Picks the entity at the cursor as a head or a tail. */
export function pickAtCursor(): void {
  const at = cursor.value;
  const mention = at?.entity ? at : mentions.value.findLast((it) => at && contains(it, at));
  if (!mention?.entity) return;
  placeCursor(mention);
  pickEntity(mention.entity);
}

/** Changes the document at the cursor, which then belongs to `entity`, or to none. */
function editAt(at: Cursor, entity: string | undefined, change: Parameters<typeof edit>[0]): void {
  batch(() => {
    holdChoice();
    edit(change);
    placeCursor({ ...at, entity });
    anchor.value = null;
  });
}

/** Moves an edge of a picked mention. With words selected, it changes only the selection. */
export function resize(edge: Edge, step: 1 | -1): void {
  const at = cursor.value;
  const to = at && moveEdge(text.value, at, edge, step);
  if (!to) return;
  const [{ entity }, owner] = [at, entityAt(entities.value, to)];
  if (!entity || !isMentionPicked.value) placeCursor(to);
  else if (owner) tell(`Those words are a mention of ${owner.name} already.`);
  else editAt(to, entity, (doc) => edits.resizeMention(doc, entity, at, to));
}

/** Retypes the cursor's entity, or makes its words a new one. */
export function setType(type: string): void {
  const at = cursor.value;
  if (!at) return;
  const key = at.entity ?? newKey();
  editAt(at, key, (doc) =>
    at.entity ? edits.retype(doc, key, type) : edits.addEntity(doc, key, type, at),
  );
}

export function askToSetType(): void {
  const at = cursor.value;
  if (at)
    askForType(at.entity ? `The type of ${nameOf(at.entity)}` : "A new entity of type", setType);
}

/** Merges the cursor's entity into another, or makes its words a mention of one. */
export function askToJoin(): void {
  const at = cursor.value;
  if (!at) return;
  const { entity } = at;
  const title = entity ? `Merge ${nameOf(entity)} into` : "These words are a mention of";
  askForEntity(title, entity ?? null, (into) => {
    if (!entity) {
      editAt(at, into, (doc) => edits.addMention(doc, into, at));
      return;
    }
    const before = current.value?.decisions ?? [];
    editAt(at, into, (doc) => edits.merge(doc, entity, into));
    reportLostFacts(before.length, edits.redirect(before, entity, into));
  });
}

export function splitOff(): void {
  const at = cursor.value;
  const entity = entities.value.find(({ key }) => key === at?.entity);
  if (!at || !entity || entity.mentions.length < 2) return;
  const key = newKey();
  editAt(at, key, (doc) => edits.split(doc, entity.key, at, key));
}

export function deleteMention(): void {
  const at = cursor.value;
  const entity = at?.entity;
  if (!at || !entity) return;
  const before = current.value?.decisions ?? [];
  editAt(at, undefined, (doc) => edits.removeMention(doc, entity, at));
  reportLostFacts(before.length, before);
}

/**
 * Says how many of the `total` decisions from before an edit are now gone or reversed. `expected`
 * holds them under the entity keys that they should have now.
 */
function reportLostFacts(total: number, expected: KeyedFact[]): void {
  const after = current.value;
  const isRejected = ({ status }: KeyedFact) => status === "rejected";
  const verdicts = new Map(after?.decisions.map((it) => [tripleKey(it), isRejected(it)]));
  const lost =
    total - expected.filter((it) => verdicts.get(tripleKey(it)) === isRejected(it)).length;
  if (lost === 0) return;
  // After a further edit, Undo would take back that edit instead.
  const isLatestEdit = () => current.value === after;
  const message = `${count(lost, "decided fact")} went with that entity.`;
  tell(message, { label: "Undo", run: undo }, isLatestEdit);
}

export function maskAtCursor(): void {
  if (cursor.value) toggleMask(cursor.value);
}
