/** Every change that a person can make. Each returns a new version, and undo is a list of those. */

import type { Relation, Span, Status } from "../json.generated";
import { sameSpan } from "../spans";
import { entityAt, pairKey, tripleKey } from "./doc";
import type { Annotated, Claim, Doc, EntityPair, KeyedEntity, KeyedFact } from "./doc";
import type { Triple } from "./doc";

export type Verdict = Exclude<Status, "predicted">;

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

export function newEntity(text: string, key: string, type: string, spans: Span[]): KeyedEntity {
  return withMentions(text, { key, type, name: "", mentions: [] }, spans);
}

/** An entity that is left with no mention is deleted, and so are its facts. */
function changeMentions(doc: Annotated, key: string, change: (old: Span[]) => Span[]): Annotated {
  const entities = doc.entities
    .map((it) => (it.key === key ? withMentions(doc.text, it, change(it.mentions)) : it))
    .filter((entity) => entity.mentions.length > 0);
  if (entities.length === doc.entities.length) return { ...doc, entities };
  const remains = ({ head, tail }: EntityPair) => head !== key && tail !== key;
  const [decisions, ignoredPairs] = [
    doc.decisions.filter(remains),
    doc.ignoredPairs.filter(remains),
  ];
  return { ...doc, entities, decisions, ignoredPairs };
}

/** Like every edit, this leaves the document as it is rather than make one span two mentions. */
export function addEntity(doc: Annotated, key: string, type: string, span: Span): Annotated {
  if (entityAt(doc.entities, span)) return doc;
  return { ...doc, entities: [...doc.entities, newEntity(doc.text, key, type, [span])] };
}

export function addMention(doc: Annotated, key: string, span: Span): Annotated {
  if (entityAt(doc.entities, span)) return doc;
  return changeMentions(doc, key, (mentions) => [...mentions, span]);
}

export function removeMention(doc: Annotated, key: string, span: Span): Annotated {
  return changeMentions(doc, key, (mentions) => mentions.filter((it) => !sameSpan(it, span)));
}

export function resizeMention(doc: Annotated, key: string, from: Span, to: Span): Annotated {
  if (entityAt(doc.entities, to)) return doc;
  return changeMentions(doc, key, (all) => all.map((it) => (sameSpan(it, from) ? to : it)));
}

export function retype(doc: Annotated, key: string, type: string): Annotated {
  const entities = doc.entities.map((it) => (it.key === key ? { ...it, type } : it));
  return { ...doc, entities };
}

/** The mention becomes an entity of its own. The facts stay with the rest. */
export function split(doc: Annotated, key: string, span: Span, newKey: string): Annotated {
  const entity = doc.entities.find((it) => it.key === key);
  if (!entity || entity.mentions.length < 2) return doc;
  const rest = removeMention(doc, key, span);
  return {
    ...rest,
    entities: [...rest.entities, newEntity(doc.text, newKey, entity.type, [span])],
  };
}

/** Where two decisions on one triple disagree, the one that is later in this list is kept. */
const STRENGTH: Status[] = ["predicted", "rejected", "confirmed"];

/** Leaves one fact for each triple. */
function deduplicate(facts: KeyedFact[]): KeyedFact[] {
  const kept = new Map<string, KeyedFact>();
  for (const fact of facts) {
    const rival = kept.get(tripleKey(fact));
    if (rival?.status === fact.status) {
      const evidence = union(rival.evidence, fact.evidence);
      kept.set(tripleKey(fact), { ...fact, evidence, pinned: fact.pinned ?? rival.pinned });
    } else if (!rival || STRENGTH.indexOf(fact.status) > STRENGTH.indexOf(rival.status)) {
      kept.set(tripleKey(fact), fact);
    }
  }
  return [...kept.values()];
}

/** Puts the entity `into` in the place of `key`, and drops the pairs between the two. */
export function redirect<P extends EntityPair>(pairs: P[], key: string, into: string): P[] {
  const moved = (end: string) => (end === key ? into : end);
  return pairs
    .filter(({ head, tail }) => head === tail || moved(head) !== moved(tail))
    .map((pair) => ({ ...pair, head: moved(pair.head), tail: moved(pair.tail) }));
}

/** The entity `into` takes the mentions and facts of `key`. A fact between the two is deleted. */
export function merge(doc: Annotated, key: string, into: string): Annotated {
  const source = doc.entities.find((it) => it.key === key);
  if (!source || key === into || !doc.entities.some((it) => it.key === into)) return doc;
  const joined = (entity: KeyedEntity) => ({
    ...withMentions(doc.text, entity, [...entity.mentions, ...source.mentions]),
    id: entity.id ?? source.id,
  });
  const entities = doc.entities
    .filter((entity) => entity !== source)
    .map((entity) => (entity.key === into ? joined(entity) : entity));
  const decisions = deduplicate(redirect(doc.decisions, key, into));
  const ignored = new Map(redirect(doc.ignoredPairs, key, into).map((it) => [pairKey(it), it]));
  return { ...doc, entities, decisions, ignoredPairs: [...ignored.values()] };
}

function union(these: number[], those: number[]): number[] {
  return [...new Set([...these, ...those])].sort((a, b) => a - b);
}

/** The decision keeps the claim's evidence, which the person saw, but not the model's clues. */
export function decide(
  doc: Annotated,
  claim: Claim & Pick<KeyedFact, "pinned">,
  status: Status,
): Annotated {
  const { head, tail, relation, label, evidence } = claim;
  // Another tab or a new model may have taken an entity away while a picker was open.
  if (![head, tail].every((end) => doc.entities.some(({ key }) => key === end))) return doc;
  const index = doc.decisions.findIndex((it) => tripleKey(it) === tripleKey(claim));
  const old = doc.decisions[index];
  const clues = old?.status === "predicted" && !old.pinned ? undefined : old?.clues;
  // A done document's facts are listed by these scores, so a verdict must not change one.
  const score = old && doc.done ? old.score : claim.score;
  const decision: KeyedFact = { head, tail, relation, label, evidence, score, clues, status };
  if (claim.suggested) decision.suggested = true;
  if (claim.pinned ?? old?.pinned) decision.pinned = true;
  if (old ? old.addedAfterDone : doc.done) decision.addedAfterDone = true;
  const decisions = old ? doc.decisions.with(index, decision) : [...doc.decisions, decision];
  return { ...doc, decisions };
}

/** Takes a verdict back. The fact stays, undecided, if the document holds it for another reason. */
export function withdraw(doc: Annotated, triple: Triple): Annotated {
  const old = doc.decisions.find((it) => tripleKey(it) === tripleKey(triple));
  if (!old) return doc;
  if (old.pinned || (doc.done && !old.addedAfterDone)) return decide(doc, old, "predicted");
  return { ...doc, decisions: doc.decisions.filter((it) => it !== old) };
}

/** The old relation is rejected, or the model would bring it back. */
export function relabel(doc: Annotated, claim: Claim, { id, label }: Relation): Annotated {
  if (id === claim.relation) return doc;
  const relabelled = { ...claim, relation: id, label, score: undefined };
  const old = doc.decisions.find((it) => tripleKey(it) === tripleKey(relabelled));
  const evidence = union(claim.evidence, old?.status === "confirmed" ? old.evidence : []);
  return decide(decide(doc, claim, "rejected"), { ...relabelled, evidence }, "confirmed");
}

/** Marking an undecided fact's evidence also confirms the fact. */
export function toggleEvidence(doc: Annotated, fact: KeyedFact, sentence: number): Annotated {
  const evidence = fact.evidence.includes(sentence)
    ? fact.evidence.filter((index) => index !== sentence)
    : union(fact.evidence, [sentence]);
  const status = fact.status === "rejected" ? "rejected" : "confirmed";
  return decide(doc, { ...fact, evidence, pinned: true }, status);
}

/** Freezes the facts as `shown`, so that no later run or threshold adds to them. */
export function markDone(doc: Annotated, shown: KeyedFact[]): Annotated {
  const decided = new Set(doc.decisions.map(tripleKey));
  const standing = shown.filter((fact) => !decided.has(tripleKey(fact)));
  return { ...doc, done: true, decisions: [...doc.decisions, ...standing] };
}

export function reopen(doc: Annotated): Annotated {
  const decisions = doc.decisions
    .filter(({ status, pinned }) => status !== "predicted" || pinned)
    .map((fact) => ({ ...fact, addedAfterDone: undefined }));
  return { ...doc, done: false, decisions };
}

export function renameType(doc: Doc, from: string, to: string): Doc {
  if (!doc.entities?.some(({ type }) => type === from)) return doc;
  const entities = doc.entities.map((it) => (it.type === from ? { ...it, type: to } : it));
  return { ...doc, entities };
}

/** If a pair has both relations already, its two facts become one, as they do in a merge. */
export function renameRelation(doc: Doc, from: string, { id, label }: Relation): Doc {
  if (!doc.decisions.some((it) => it.relation === from) && !doc.judged?.includes(from)) return doc;
  const renamed = doc.decisions.map((it) =>
    it.relation === from ? { ...it, relation: id, label } : it,
  );
  const judged = doc.judged && [...new Set(doc.judged.map((it) => (it === from ? id : it)))];
  return { ...doc, decisions: deduplicate(renamed), judged };
}
