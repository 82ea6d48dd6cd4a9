/** Between sheets and the documents that the format readers and writers speak. */

import type { Span } from "../document";
import { factsOf } from "./facts";
import { annotated, FROM_FILE, newSheet, tripleKey, withKeys } from "./sheet";
import type { Judged, KeyedEntity, Prediction, Sheet } from "./sheet";

/** As a line of JSON Lines, with offsets in UTF-16 units. */
export interface FileDocument {
  id: string;
  text: string;
  sentences: Span[];
  entities?: Omit<KeyedEntity, "key">[];
  relations: (Omit<Judged, "head" | "tail"> & { head: number; tail: number })[];
  done?: boolean;
}

export interface Imported {
  sheet: Sheet;
  /** The file's undecided facts, which stand until a model reads the document. */
  prediction?: Prediction;
}

/** `labels` names the relations that a file gives by id alone. */
export function fromFile(document: FileDocument, labels: ReadonlyMap<string, string>): Imported {
  const { id, text, sentences } = document;
  if (!document.entities) return { sheet: { ...newSheet(id, text), sentences } };
  const entities = withKeys(document.entities);
  const done = document.done ?? false;
  const [decisions, candidates] = [new Map<string, Judged>(), new Map<string, Judged>()];
  for (const given of document.relations) {
    const [head = "", tail = ""] = [entities[given.head]?.key, entities[given.tail]?.key];
    const label =
      given.label === given.relation ? (labels.get(given.relation) ?? given.label) : given.label;
    const fact = { ...given, head, tail, label };
    const facts = fact.status === "predicted" && !done ? candidates : decisions;
    if (!facts.has(tripleKey(fact))) facts.set(tripleKey(fact), fact);
  }
  const own = { sentences, entities, decisions: [...decisions.values()], done };
  const sheet = { ...newSheet(id, text), ...own };
  if (candidates.size === 0) return { sheet };
  const prediction = { model: FROM_FILE, found: false, sentences, entities };
  return { sheet, prediction: { ...prediction, candidates: [...candidates.values()] } };
}

/** Undecided facts are written if they score above `threshold`, and not at all if it is null. */
export function toFile(
  sheet: Sheet,
  prediction: Prediction | undefined,
  threshold: number | null,
): FileDocument {
  const { id, text, done } = sheet;
  const whole = annotated(sheet, prediction);
  if (!whole) return { id, text, sentences: sheet.sentences, relations: [] };
  const indices = new Map(whole.entities.map((entity, index) => [entity.key, index]));
  const relations = factsOf(whole, prediction, threshold ?? 1)
    .filter(({ status }) => done || threshold !== null || status !== "predicted")
    .sort((a, b) => (b.score ?? 1) - (a.score ?? 1))
    .map((it) => ({ ...it, head: indices.get(it.head) ?? -1, tail: indices.get(it.tail) ?? -1 }));
  const entities = whole.entities.map(({ name, id, type, mentions }) => ({
    name,
    id,
    type,
    mentions,
  }));
  return { id, text, sentences: whole.sentences, entities, relations, done };
}

/** Whether `given`, from a file, adds nothing to `sheet`. Keys and scores do not count. */
export function repeats(given: Sheet, sheet: Sheet, prediction: Prediction | undefined): boolean {
  if (given.text !== sheet.text) return false;
  const gist = ({ entities, relations, done }: FileDocument) => {
    const facts = relations.map((it) => [it.head, it.tail, it.relation, it.status, it.evidence]);
    return JSON.stringify([entities, facts.map((it) => JSON.stringify(it)).sort(), done]);
  };
  return (
    given.entities === null ||
    gist(toFile(given, undefined, null)) === gist(toFile(sheet, prediction, null))
  );
}
