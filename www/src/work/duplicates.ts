/** Finds which documents of a file are open already, so that opening it again makes no copies. */

import { annotated, type Doc, type Prediction } from "./doc";
import type { Imported } from "./exchange";
import { decisionsByContent, describeEntity, fingerprint } from "./fingerprint";

/** A document from a file, and the open document with the same text. */
export interface Match {
  given: Imported;
  existing: Doc;
}

export interface Matches {
  /** The documents whose text is not open yet. */
  unmatched: Imported[];
  /** The documents that add nothing to an open one. */
  duplicates: Match[];
  /** The documents whose annotations differ from those of the open one. */
  conflicts: Match[];
}

/** Matches by text, since ids repeat across files and some formats rewrite them. */
export function matchDocuments(
  incoming: Imported[],
  open: Doc[],
  predictions: ReadonlyMap<string, Prediction>,
): Matches {
  // DocRED and PubTator do not keep a text's white space.
  const textKey = ({ text }: Doc) => text.replace(/\s+/g, "");
  const byText = new Map<string, Doc[]>();
  for (const doc of open) {
    const key = textKey(doc);
    if (!byText.get(key)?.push(doc)) byText.set(key, [doc]);
  }

  const matches: Matches = { unmatched: [], duplicates: [], conflicts: [] };
  for (const given of incoming) {
    const sameText = byText.get(textKey(given.doc)) ?? [];
    const original = sameText.find((it) => addsNothing(given.doc, it, predictions.get(it.key)));
    const existing = original ?? sameText.find(({ id }) => id === given.doc.id) ?? sameText[0];
    if (existing) matches[original ? "duplicates" : "conflicts"].push({ given, existing });
    else matches.unmatched.push(given);
  }
  return matches;
}

/** Whether `given` says nothing that `doc` does not say now, or did not say when it was opened. */
export function addsNothing(given: Doc, doc: Doc, prediction: Prediction | undefined): boolean {
  if (given.entities === null) return true;
  if (given.text !== doc.text) return false;
  if (fingerprint(given) === doc.baseline) return true;

  const whole = annotated(doc, prediction);
  const entitiesOf = ({ entities }: Doc) => entities?.map(describeEntity).sort().join();
  if (!whole || entitiesOf(given) !== entitiesOf(whole) || (given.done && !doc.done)) return false;

  // A format may have dropped a fact's evidence, the rejections, or which facts were undecided.
  const [theirs, ours] = [decisionsByContent(given), decisionsByContent(whole)];
  const agrees = [...theirs].every(([key, { status, evidence }]) => {
    if (status === "predicted" && !given.done) return true;
    const fact = ours.get(key);
    if (!fact || (evidence.length > 0 && evidence.join() !== fact.evidence.join())) return false;
    return (fact.status === "rejected") === (status === "rejected");
  });
  // In a done document, the absence of a fact is a decision too.
  const omits = [...ours].some(([key, { status }]) => status !== "rejected" && !theirs.has(key));
  return agrees && !(given.done && omits);
}
