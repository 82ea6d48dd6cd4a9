/** Compares annotations by what they say, whatever their keys, order and scores. */

import type { Doc, KeyedEntity, KeyedFact } from "./doc";

export function describeEntity({ type, mentions }: KeyedEntity): string {
  return JSON.stringify([type, mentions.map(({ start, end }) => [start, end])]);
}

/** Returns a document's decisions by their relation and by the mentions of their two entities. */
export function decisionsByContent({ entities, decisions }: Doc): Map<string, KeyedFact> {
  const described = new Map(entities?.map((entity) => [entity.key, describeEntity(entity)]));
  const describe = ({ head, tail, relation }: KeyedFact) =>
    [described.get(head), described.get(tail), relation].join();
  return new Map(decisions.map((fact) => [describe(fact), fact]));
}

const fingerprints = new WeakMap<Doc, string>();

/** A hash of a document's annotations. It is saved, so changing it needs a migration. */
export function fingerprint(doc: Doc): string {
  const known = fingerprints.get(doc);
  if (known) return known;
  const entities = doc.entities?.map(describeEntity).sort();
  const facts = [...decisionsByContent(doc)].map(([key, it]) =>
    [key, it.status, it.evidence].join(),
  );
  const made = fnv1a(JSON.stringify([entities, facts.sort(), doc.done]));
  fingerprints.set(doc, made);
  return made;
}

/** Whether a person has changed the annotations that the document came with. */
export function isCorrected(doc: Doc): boolean {
  return doc.baseline !== null && doc.baseline !== fingerprint(doc);
}

/** The 32-bit FNV-1a hash. Only two versions of one text are ever compared, so that is enough. */
function fnv1a(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  }
  return (hash >>> 0).toString(36);
}
