/** Every change that a person can make. Each returns a new sheet, so that undo is a list of them. */

import type { Relation, Span } from "../document";
import { sameSpan } from "../spans";
import { tripleKey } from "./sheet";
import type { Annotated, Claim, Judged, KeyedEntity, Status, Triple } from "./sheet";

function nameOf(text: string, { start, end }: Span): string {
  return text.slice(start, end).trim().replace(/\s+/g, " ");
}

/** An entity that is named after a mention is named after its longest. Any other name is kept. */
function withMentions(text: string, entity: KeyedEntity, spans: Span[]): KeyedEntity {
  const mentions = spans
    .map(({ start, end }) => ({ start, end }))
    .filter((span, index, all) => all.findIndex((other) => sameSpan(span, other)) === index)
    .sort((a, b) => a.start - b.start || a.end - b.end);
  const follows = !entity.name || entity.mentions.some((it) => nameOf(text, it) === entity.name);
  const [longest] = mentions.toSorted((a, b) => b.end - b.start - (a.end - a.start));
  return { ...entity, mentions, name: follows && longest ? nameOf(text, longest) : entity.name };
}

/** An entity that is left with no mention goes, and its facts with it. */
function changeMentions(sheet: Annotated, key: string, change: (old: Span[]) => Span[]): Annotated {
  const entities = sheet.entities
    .map((it) => (it.key === key ? withMentions(sheet.text, it, change(it.mentions)) : it))
    .filter((entity) => entity.mentions.length > 0);
  if (entities.length === sheet.entities.length) return { ...sheet, entities };
  const decisions = sheet.decisions.filter(({ head, tail }) => head !== key && tail !== key);
  return { ...sheet, entities, decisions };
}

export function addEntity(sheet: Annotated, key: string, type: string, span: Span): Annotated {
  const entity = withMentions(sheet.text, { key, type, name: "", mentions: [] }, [span]);
  return { ...sheet, entities: [...sheet.entities, entity] };
}

export function addMention(sheet: Annotated, key: string, span: Span): Annotated {
  return changeMentions(sheet, key, (mentions) => [...mentions, span]);
}

export function removeMention(sheet: Annotated, key: string, span: Span): Annotated {
  return changeMentions(sheet, key, (mentions) => mentions.filter((it) => !sameSpan(it, span)));
}

export function resizeMention(sheet: Annotated, key: string, from: Span, to: Span): Annotated {
  return changeMentions(sheet, key, (all) => all.map((it) => (sameSpan(it, from) ? to : it)));
}

export function retype(sheet: Annotated, key: string, type: string): Annotated {
  const entities = sheet.entities.map((it) => (it.key === key ? { ...it, type } : it));
  return { ...sheet, entities };
}

/** The mention becomes an entity of its own. The facts stay with the rest. */
export function split(sheet: Annotated, key: string, span: Span, newKey: string): Annotated {
  const entity = sheet.entities.find((it) => it.key === key);
  if (!entity || entity.mentions.length < 2) return sheet;
  return addEntity(removeMention(sheet, key, span), newKey, entity.type, span);
}

/** Where two merged entities' decisions disagree, the later in this list is kept. */
const STRENGTH: Status[] = ["predicted", "rejected", "confirmed"];

/** `into` takes the mentions and facts of `key`. A fact between the two goes. */
export function merge(sheet: Annotated, key: string, into: string): Annotated {
  const source = sheet.entities.find((it) => it.key === key);
  if (!source || key === into || !sheet.entities.some((it) => it.key === into)) return sheet;
  const moved = (end: string) => (end === key ? into : end);
  const decisions = new Map<string, Judged>();
  for (const old of sheet.decisions) {
    const fact = { ...old, head: moved(old.head), tail: moved(old.tail) };
    if (fact.head === fact.tail && old.head !== old.tail) continue;
    const rival = decisions.get(tripleKey(fact));
    if (rival?.status === fact.status) fact.evidence = union(rival.evidence, fact.evidence);
    if (!rival || STRENGTH.indexOf(fact.status) >= STRENGTH.indexOf(rival.status)) {
      decisions.set(tripleKey(fact), fact);
    }
  }
  const joined = (entity: KeyedEntity) => ({
    ...withMentions(sheet.text, entity, [...entity.mentions, ...source.mentions]),
    id: entity.id ?? source.id,
  });
  const entities = sheet.entities
    .filter((entity) => entity !== source)
    .map((entity) => (entity.key === into ? joined(entity) : entity));
  return { ...sheet, entities, decisions: [...decisions.values()] };
}

function union(these: number[], those: number[]): number[] {
  return [...new Set([...these, ...those])].sort((a, b) => a - b);
}

/** Keeps the claim's evidence, which the person saw, but not the model's clues as theirs. */
export function decide(sheet: Annotated, claim: Claim, status: Status): Annotated {
  const { head, tail, relation, label, evidence, score } = claim;
  // Another tab or a new model may have taken an entity away while a picker was open.
  if (![head, tail].every((end) => sheet.entities.some(({ key }) => key === end))) return sheet;
  const index = sheet.decisions.findIndex((it) => tripleKey(it) === tripleKey(claim));
  const old = sheet.decisions[index];
  const clues = old?.status === "predicted" ? undefined : old?.clues;
  const decision = { head, tail, relation, label, evidence, score, clues, status };
  const decisions = old ? sheet.decisions.with(index, decision) : [...sheet.decisions, decision];
  return { ...sheet, decisions };
}

export function withdraw(sheet: Annotated, triple: Triple): Annotated {
  const decisions = sheet.decisions.filter((it) => tripleKey(it) !== tripleKey(triple));
  return { ...sheet, decisions };
}

/** The old label is rejected, or the model would bring it back. */
export function relabel(sheet: Annotated, claim: Claim, { id, label }: Relation): Annotated {
  const relabelled = { ...claim, relation: id, label, score: undefined };
  const old = sheet.decisions.find((it) => tripleKey(it) === tripleKey(relabelled));
  const evidence = union(claim.evidence, old?.status === "confirmed" ? old.evidence : []);
  return decide(decide(sheet, claim, "rejected"), { ...relabelled, evidence }, "confirmed");
}

/** To mark a predicted fact's evidence is to vouch for it. */
export function toggleEvidence(sheet: Annotated, fact: Judged, sentence: number): Annotated {
  const evidence = fact.evidence.includes(sentence)
    ? fact.evidence.filter((index) => index !== sentence)
    : union(fact.evidence, [sentence]);
  return decide(
    sheet,
    { ...fact, evidence },
    fact.status === "rejected" ? "rejected" : "confirmed",
  );
}

/** Fixes the facts as `shown`, so that no later run or threshold adds to them. */
export function markDone(sheet: Annotated, shown: Judged[]): Annotated {
  const decided = new Set(sheet.decisions.map(tripleKey));
  const standing = shown.filter((fact) => !decided.has(tripleKey(fact)));
  return { ...sheet, done: true, decisions: [...sheet.decisions, ...standing] };
}

export function reopen(sheet: Annotated): Annotated {
  const decisions = sheet.decisions.filter(({ status }) => status !== "predicted");
  return { ...sheet, done: false, decisions };
}
