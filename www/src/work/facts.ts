/** Puts a person's decisions and the model's candidates together. */

import { THRESHOLD } from "../document";
import { FROM_FILE, tripleKey } from "./sheet";
import type { Annotated, Claim, Judged, Prediction } from "./sheet";

/** Another system's fact may come with no score. */
export function passes({ score }: Claim, threshold: number): boolean {
  return score === undefined || score > threshold;
}

/** The candidates whose entities still exist: a rerun may be on its way. */
export function candidatesOf(sheet: Annotated, prediction: Prediction | undefined): Claim[] {
  const keys = new Set(sheet.entities.map((entity) => entity.key));
  return prediction?.candidates.filter(({ head, tail }) => keys.has(head) && keys.has(tail)) ?? [];
}

/**
 * Every decision, with the model's present score, and the undecided candidates above `threshold`.
 * A document that is done takes no new candidate.
 */
export function factsOf(
  sheet: Annotated,
  prediction: Prediction | undefined,
  threshold: number,
): Judged[] {
  // A long text has ten thousand candidates, and most are neither shown nor decided.
  const judged = new Set(sheet.decisions.map(({ head }) => head));
  const wanted = candidatesOf(sheet, prediction).filter(
    (it) => passes(it, threshold) || judged.has(it.head),
  );
  const undecided = new Map(wanted.map((it) => [tripleKey(it), it]));
  const scored = prediction !== undefined && prediction.model !== FROM_FILE;
  const facts = sheet.decisions.map((decision): Judged => {
    const candidate = undecided.get(tripleKey(decision));
    undecided.delete(tripleKey(decision));
    if (!scored || decision.status === "predicted") return decision;
    const clues = decision.clues?.length ? decision.clues : candidate?.clues;
    return { ...decision, score: candidate?.score, passage: candidate?.passage, clues };
  });
  if (sheet.done) return facts;
  for (const candidate of undecided.values()) {
    if (passes(candidate, threshold)) facts.push({ ...candidate, status: "predicted" });
  }
  return facts;
}

export interface Comparison {
  agreed: Judged[];
  /** Gold, and not predicted. */
  missed: Judged[];
  /** Predicted, and not gold. */
  extra: Judged[];
}

/** Gold is what training would take: all that stands in a done document, or else the confirmed. */
export function compare(
  sheet: Annotated,
  prediction: Prediction,
  threshold = THRESHOLD,
): Comparison {
  const candidates = candidatesOf(sheet, prediction);
  const scores = new Map(candidates.map((claim) => [tripleKey(claim), claim.score]));
  const statuses = new Map(sheet.decisions.map((fact) => [tripleKey(fact), fact.status]));
  const gold = sheet.decisions
    .filter(({ status }) => status !== "rejected")
    .map((fact) => ({ ...fact, score: scores.get(tripleKey(fact)) }));
  const found = ({ score = 0 }: Claim) => score > threshold;
  return {
    agreed: gold.filter(found),
    missed: gold.filter((fact) => !found(fact)),
    extra: candidates
      .filter(
        (claim) => found(claim) && (statuses.get(tripleKey(claim)) ?? "rejected") === "rejected",
      )
      .map((claim) => ({ ...claim, status: statuses.get(tripleKey(claim)) ?? "predicted" })),
  };
}
