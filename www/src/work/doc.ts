/** What the page keeps of a document: a person's annotations and, apart from them, a prediction. */

import type { Extraction, Fact, Span, Status } from "../json.generated";
import { sameSpan } from "../spans";

export interface KeyedEntity {
  /** The key stays the same through edits, as an index would not. */
  key: string;
  name: string;
  /** Its identifier in a database, if its file gave one. */
  id?: string;
  type: string;
  /** There is at least one mention. They are distinct and in text order. */
  mentions: Span[];
}

/** The head and the tail are entity keys. */
export interface EntityPair {
  head: string;
  tail: string;
}

export interface Triple extends EntityPair {
  relation: string;
}

/** A triple with its support, before anyone has judged it. */
export interface Claim extends Triple {
  label: string;
  evidence: number[];
  score?: number;
  /** Set if it was predicted from the relation's name alone. */
  suggested?: boolean;
  /** Set on a candidate that stands for both directions, of which the model reports one. */
  symmetric?: boolean;
  passage?: Span;
  clues?: (Span & { weight: number })[];
  /** The triple keys of the candidates that already say what this one says, if there are any. */
  restates?: string[];
}

export interface KeyedFact extends Claim {
  status: Status;
  /**
   * Set if the fact came from a file or has evidence that a person marked. No model could bring
   * that back, so the fact stays in its document even while it is undecided.
   */
  pinned?: boolean;
  /** Set if the fact was not part of its document when that was marked done. */
  addedAfterDone?: boolean;
}

/** A document with a person's annotations. Only a file or an edit changes it, never a model. */
export interface Doc {
  key: string;
  /** Its place in the list of documents. */
  order: number;
  id: string;
  text: string;
  /** The list is empty until the sentences are found. */
  sentences: Span[];
  /** Null while finding the entities is left to the model. */
  entities: KeyedEntity[] | null;
  /** A `predicted` fact here is pinned, or was left standing when the document was marked done. */
  decisions: KeyedFact[];
  done: boolean;
  /** The pairs that a data set leaves out of training and scoring. */
  ignoredPairs: EntityPair[];
  /** The ids of the only relations that were looked for, if the document's file names any. */
  judged?: string[];
  /** The top-level fields of the document's file that mean nothing to the page. */
  otherFields?: Record<string, unknown>;
  /**
   * The fingerprint of the annotations that the document came with. It is null where that is not
   * known: for a pasted text, and for work saved by database version 1, until the next edit.
   */
  baseline: string | null;
  /** When a person last edited it, in milliseconds since 1970. */
  editedAt?: number;
}

export interface Annotated extends Doc {
  entities: KeyedEntity[];
}

/** What a model made of a document. Any later run may replace it. */
export interface Prediction {
  /** The model's id, or `FROM_FILE`. */
  model: string;
  /** Whether the model found `entities` itself. */
  found: boolean;
  sentences: Span[];
  entities: KeyedEntity[];
  candidates: Claim[];
  language?: string;
  /** The model's relations that have no candidates here, since a schema had redefined them. */
  redefined?: string[];
}

export const FROM_FILE = "file";

/** `crypto.randomUUID` is missing over plain HTTP. */
export function newKey(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(3)), (n) => n.toString(36)).join("");
}

export function tripleKey({ head, tail, relation }: Triple): string {
  return `${head} ${tail} ${relation}`;
}

export function pairKey({ head, tail }: EntityPair): string {
  return `${head} ${tail}`;
}

export function newDoc(id: string, text: string): Doc {
  const blank = { sentences: [], entities: null, decisions: [], done: false, ignoredPairs: [] };
  return { key: newKey(), order: 0, id, text, ...blank, baseline: null };
}

/** Gives a document with no entities of its own the model's. Returns null if there are none. */
export function annotated(doc: Doc, prediction: Prediction | undefined): Annotated | null {
  if (doc.entities) return doc as Annotated;
  if (!prediction?.found) return null;
  return { ...doc, sentences: prediction.sentences, entities: prediction.entities };
}

/** Returns the entity that has exactly `span` as a mention, if there is one. */
export function entityAt(entities: KeyedEntity[], span: Span): KeyedEntity | undefined {
  return entities.find(({ mentions }) => mentions.some((mention) => sameSpan(mention, span)));
}

/** Each key holds a span, so that two models' entities do not share a key by chance. */
export function withKeys(entities: Omit<KeyedEntity, "key">[]): KeyedEntity[] {
  return entities.map(({ mentions, ...rest }, index) => ({
    ...rest,
    key: `${index}:${mentions[0]?.start ?? 0}-${mentions[0]?.end ?? 0}`,
    mentions: mentions.map(({ start, end }) => ({ start, end })),
  }));
}

export function claimOf(fact: Fact, entities: KeyedEntity[]): Claim {
  const { relation, label, score, suggested, passage, evidence } = fact;
  const [head, tail] = [entities[fact.head]?.key ?? "", entities[fact.tail]?.key ?? ""];
  const clues = fact.clues.map(({ start, end, weight }) => ({ start, end, weight }));
  const claim = { head, tail, relation, label, score, passage, evidence, clues };
  return suggested ? { ...claim, suggested } : claim;
}

/** `given` holds the entities that the engine was given, if any. */
export function predictionOf(
  extraction: Extraction,
  model: string,
  given: KeyedEntity[] | null,
): Prediction {
  const entities = given ?? withKeys(extraction.entities ?? []);
  const claims = extraction.relations.map((fact) => claimOf(fact, entities));
  const keys = claims.map(tripleKey);
  const restatesOf = (index: number) => {
    const restates = extraction.restatements[index]?.flatMap((other) => keys[other] ?? []);
    return restates?.length ? { restates } : {};
  };
  const candidates = claims.map((claim, index) => ({ ...claim, ...restatesOf(index) }));
  const { sentences, language } = extraction;
  return { model, found: !given, sentences, entities, candidates, language };
}

/** Whether `model` made `prediction` from the document as it now is. */
export function isFresh(doc: Doc, prediction: Prediction | undefined, model: string): boolean {
  if (prediction?.model !== model) return false;
  return doc.entities ? readsAlike(doc.entities, prediction.entities) : prediction.found;
}

function readsAlike(these: KeyedEntity[], those: KeyedEntity[]): boolean {
  const alike = ({ key, type, mentions }: KeyedEntity, other: KeyedEntity | undefined) =>
    key === other?.key &&
    type === other.type &&
    mentions.length === other.mentions.length &&
    other.mentions.every((span, index) => sameSpan(span, mentions[index] ?? span));
  return (
    these === those ||
    (these.length === those.length && these.every((entity, index) => alike(entity, those[index])))
  );
}
