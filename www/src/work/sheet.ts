/** What the page keeps of a document. A person's part and the model's part never mix. */

import type { Extraction, Span } from "../document";
import { sameSpan } from "../spans";

export interface KeyedEntity {
  /** Stays the same through edits, as an index would not. */
  key: string;
  name: string;
  /** Its identifier in a database, if its file gave one. */
  id?: string;
  type: string;
  /** At least one; distinct and in text order. */
  mentions: Span[];
}

/** Head and tail are entity keys. */
export interface Triple {
  head: string;
  tail: string;
  relation: string;
}

export interface Claim extends Triple {
  label: string;
  evidence: number[];
  score?: number;
  passage?: Span;
  clues?: (Span & { weight: number })[];
}

export type Status = "predicted" | "confirmed" | "rejected";

export interface Judged extends Claim {
  status: Status;
}

/** The person's part. Only a file or an edit changes it. */
export interface Sheet {
  key: string;
  /** Its place in the list of documents. */
  order: number;
  id: string;
  text: string;
  /** Empty until they are found. */
  sentences: Span[];
  /** Null while they are left to the model. */
  entities: KeyedEntity[] | null;
  /** A `predicted` one was left standing when the document was marked done. */
  decisions: Judged[];
  done: boolean;
}

export interface Annotated extends Sheet {
  entities: KeyedEntity[];
}

/** The model's part. Any run may replace it. */
export interface Prediction {
  /** The model's id, or `FROM_FILE`. */
  model: string;
  /** Whether the model found `entities` itself. */
  found: boolean;
  sentences: Span[];
  entities: KeyedEntity[];
  candidates: Claim[];
  language?: string;
}

export const FROM_FILE = "file";

/** `crypto.randomUUID` is missing over plain HTTP. */
export function newKey(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(3)), (n) => n.toString(36)).join("");
}

export function tripleKey({ head, tail, relation }: Triple): string {
  return `${head} ${tail} ${relation}`;
}

export function newSheet(id: string, text: string): Sheet {
  const blank = { sentences: [], entities: null, decisions: [], done: false };
  return { key: newKey(), order: 0, id, text, ...blank };
}

/** The sheet with the model's entities, if it has none of its own. Null if neither has any. */
export function annotated(sheet: Sheet, prediction: Prediction | undefined): Annotated | null {
  if (sheet.entities) return sheet as Annotated;
  if (!prediction?.found) return null;
  return { ...sheet, sentences: prediction.sentences, entities: prediction.entities };
}

/** Keys that hold a span, so that two models' findings do not share one by chance. */
export function withKeys(entities: Omit<KeyedEntity, "key">[]): KeyedEntity[] {
  return entities.map(({ mentions, ...rest }, index) => ({
    ...rest,
    key: `${index}:${mentions[0]?.start ?? 0}-${mentions[0]?.end ?? 0}`,
    mentions: mentions.map(({ start, end }) => ({ start, end })),
  }));
}

/** `given` holds the entities that the engine was given, if any. */
export function predictionOf(
  extraction: Extraction,
  model: string,
  given: KeyedEntity[] | null,
): Prediction {
  const entities = given ?? withKeys(extraction.entities);
  const candidates = extraction.relations.map((fact) => ({
    head: entities[fact.head]?.key ?? "",
    tail: entities[fact.tail]?.key ?? "",
    relation: fact.relation,
    label: fact.label,
    score: fact.score,
    passage: fact.passage,
    evidence: fact.evidence,
    clues: fact.clues.map(({ start, end, weight }) => ({ start, end, weight })),
  }));
  const { sentences, language } = extraction;
  return { model, found: !given, sentences, entities, candidates, language };
}

/** Whether `model` made `prediction` from the sheet as it now is. */
export function isFresh(sheet: Sheet, prediction: Prediction | undefined, model: string): boolean {
  if (prediction?.model !== model) return false;
  return sheet.entities ? readsAlike(sheet.entities, prediction.entities) : prediction.found;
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
