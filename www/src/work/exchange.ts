/** Converts between the page's documents and those of the format readers and writers. */

import type { Fact, FileDocument, Span } from "../json.generated";
import { annotated, FROM_FILE, newDoc, tripleKey, withKeys } from "./doc";
import type { Doc, KeyedFact, Prediction } from "./doc";
import { factsOf, isSuggestion } from "./facts";
import { fingerprint } from "./fingerprint";

export interface Imported {
  doc: Doc;
  /** The file's scored, undecided facts, which stand until a model reads the document. */
  prediction?: Prediction;
}

/** `labels` names the relations that a file gives by id alone. */
export function fromFile(document: FileDocument, labels: ReadonlyMap<string, string>): Imported {
  const { id, text, sentences, entities, relations, done = false, ...rest } = document;
  const { judged, ignored_pairs = [], ...otherFields } = rest;
  const keyed = entities ? withKeys(entities) : null;
  const pairOf = (head: number, tail: number) => ({
    head: keyed?.[head]?.key ?? "",
    tail: keyed?.[tail]?.key ?? "",
  });

  const [decisions, candidates] = [new Map<string, KeyedFact>(), new Map<string, KeyedFact>()];
  for (const given of relations) {
    const label =
      given.label === given.relation ? (labels.get(given.relation) ?? given.label) : given.label;
    const fact: KeyedFact = { ...given, ...pairOf(given.head, given.tail), label };
    // An undecided fact with no score may be a person's, from a tool that does not record status.
    if (fact.status !== "predicted" || fact.score === undefined) fact.pinned = true;
    const facts = fact.pinned || done ? decisions : candidates;
    if (!facts.has(tripleKey(fact))) facts.set(tripleKey(fact), fact);
  }

  const read: Doc = {
    ...newDoc(id, text),
    sentences,
    entities: keyed,
    decisions: [...decisions.values()],
    done,
    ignoredPairs: ignored_pairs.map(([head, tail]) => pairOf(head, tail)),
    judged,
    otherFields,
  };
  // A done document with no entities has none, and is not waiting for the model to find some.
  if (done) read.entities ??= [];
  const doc = { ...read, baseline: fingerprint(read) };
  if (!keyed || candidates.size === 0) return { doc };
  const prediction = { model: FROM_FILE, found: false, sentences, entities: keyed };
  return { doc, prediction: { ...prediction, candidates: [...candidates.values()] } };
}

/** Undecided facts are written if they score above `threshold`, and not at all if it is null. */
export function toFile(
  doc: Doc,
  prediction: Prediction | undefined,
  threshold: number | null,
): FileDocument {
  const { id, text, done, judged } = doc;
  const common = { ...doc.otherFields, id, text, judged };
  const whole = annotated(doc, prediction);
  if (!whole) return { ...common, sentences: doc.sentences, relations: [] };

  const indices = new Map(whole.entities.map((entity, index) => [entity.key, index]));
  const indexOf = (key: string) => indices.get(key) ?? -1;
  const quoted = <S extends Span>(span: S) => ({ ...span, text: text.slice(span.start, span.end) });
  const fileFact = (fact: KeyedFact): Fact => {
    const { relation, label, status, evidence, passage } = fact;
    const clues = fact.clues?.map(quoted) ?? [];
    // With no score, an undecided fact is pinned again when the file is opened.
    const score = fact.pinned && status === "predicted" ? undefined : fact.score;
    const [head, tail] = [indexOf(fact.head), indexOf(fact.tail)];
    const written = { head, tail, relation, label, score, status, passage, evidence, clues };
    return isSuggestion(fact) ? { ...written, suggested: true } : written;
  };
  return {
    ...common,
    sentences: whole.sentences,
    entities: whole.entities.map(({ name, id, type, mentions }) => ({
      name,
      id,
      type,
      mentions: mentions.map(quoted),
    })),
    relations: factsOf(whole, prediction, threshold ?? 1)
      .filter(({ status }) => done || threshold !== null || status !== "predicted")
      .map(fileFact)
      .sort((a, b) => (b.score ?? 1) - (a.score ?? 1)),
    done,
    ignored_pairs: doc.ignoredPairs.map(({ head, tail }) => [indexOf(head), indexOf(tail)]),
  };
}
