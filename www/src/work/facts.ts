/** Puts a person's decisions and the model's candidates together. */

import { THRESHOLD } from "../scores";
import { FROM_FILE, tripleKey } from "./doc";
import type { Annotated, Claim, KeyedFact, Prediction } from "./doc";

/** Another system's fact may come with no score. */
export function passes({ score }: Claim, threshold: number): boolean {
  return score === undefined || score > threshold;
}

/**
 * Returns the candidates whose entities still exist, since a rerun may be on its way. A symmetric
 * one is turned round if only its reverse has been decided, so that it meets that decision.
 */
export function candidatesOf(doc: Annotated, prediction: Prediction | undefined): Claim[] {
  const keys = new Set(doc.entities.map((entity) => entity.key));
  const decided = new Set(doc.decisions.map(tripleKey));
  const turned = (claim: Claim) => {
    if (!claim.symmetric || decided.has(tripleKey(claim))) return claim;
    const reverse = { ...claim, head: claim.tail, tail: claim.head };
    return decided.has(tripleKey(reverse)) ? reverse : claim;
  };
  const candidates = prediction?.candidates ?? [];
  return candidates.filter(({ head, tail }) => keys.has(head) && keys.has(tail)).map(turned);
}

/**
 * Returns every decision, with the model's present score, and the undecided candidates above `threshold`.
 * A document that is done takes no new candidate.
 */
export function factsOf(
  doc: Annotated,
  prediction: Prediction | undefined,
  threshold: number,
): KeyedFact[] {
  // A long text has ten thousand candidates, and most are neither shown nor decided.
  const decidedHeads = new Set(doc.decisions.map(({ head }) => head));
  const wanted = candidatesOf(doc, prediction).filter(
    (it) => passes(it, threshold) || decidedHeads.has(it.head),
  );
  const undecided = new Map(wanted.map((it) => [tripleKey(it), it]));
  const scored = prediction !== undefined && prediction.model !== FROM_FILE;
  const facts = doc.decisions.map((decision): KeyedFact => {
    const candidate = undecided.get(tripleKey(decision));
    undecided.delete(tripleKey(decision));
    const isFrozen = decision.status === "predicted" && !decision.pinned;
    if (!scored || isFrozen) return decision;
    const clues = decision.clues?.length ? decision.clues : candidate?.clues;
    return { ...decision, score: candidate?.score, passage: candidate?.passage, clues };
  });
  if (doc.done) return facts;
  for (const candidate of undecided.values()) {
    if (passes(candidate, threshold)) facts.push({ ...candidate, status: "predicted" });
  }
  return facts;
}

/** Leaves out each undecided fact that only restates another of `facts` that is not rejected. */
export function withoutRestatements(facts: KeyedFact[]): KeyedFact[] {
  const standing = new Set(facts.filter(({ status }) => status !== "rejected").map(tripleKey));
  return facts.filter(
    ({ status, restates }) => status !== "predicted" || !restates?.some((key) => standing.has(key)),
  );
}

/** An undecided fact with a lower score than this is set apart as doubtful. */
export const LIKELY_SCORE = 0.7;

export function isDoubtful({ status, score }: Pick<KeyedFact, "status" | "score">): boolean {
  return status === "predicted" && score !== undefined && score < LIKELY_SCORE;
}

/** Whether nobody has decided the fact, and only its relation's name speaks for it. */
export function isSuggestion({ status, suggested }: KeyedFact): boolean {
  return status === "predicted" && suggested === true;
}

export interface Comparison {
  agreed: KeyedFact[];
  /** The gold facts that were not predicted. */
  missed: KeyedFact[];
  /** The predicted facts that are not gold. */
  extra: KeyedFact[];
}

/** The gold facts are those that training takes: all in a done document, or else the confirmed. */
export function compare(doc: Annotated, prediction: Prediction, threshold = THRESHOLD): Comparison {
  const candidates = candidatesOf(doc, prediction);
  const scores = new Map(candidates.map((claim) => [tripleKey(claim), claim.score]));
  const statuses = new Map(doc.decisions.map((fact) => [tripleKey(fact), fact.status]));
  const gold = doc.decisions
    .filter(({ status }) => status === "confirmed" || (status === "predicted" && doc.done))
    .map((fact) => ({ ...fact, score: scores.get(tripleKey(fact)) }));
  const goldKeys = new Set(gold.map(tripleKey));
  const found = ({ score = 0 }: Claim) => score > threshold;
  return {
    agreed: gold.filter(found),
    missed: gold.filter((fact) => !found(fact)),
    extra: candidates
      .filter((claim) => found(claim) && !goldKeys.has(tripleKey(claim)))
      .map((claim) => ({ ...claim, status: statuses.get(tripleKey(claim)) ?? "predicted" })),
  };
}
