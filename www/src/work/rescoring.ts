/** The candidates of a schema's relations. They change with every decision, and are not saved. */

import type { Claim, Prediction } from "./doc";

export interface Rescoring {
  /** The prediction whose entities were scored. */
  basis: Prediction;
  /** The names of the relations. Each version of the schema has a set of its own. */
  relations: ReadonlySet<string>;
  candidates: Claim[];
}

const combined = new WeakMap<Rescoring, { stored: Prediction; whole: Prediction }>();

/**
 * Adds the candidates of `rescoring`, in the place of any for the same relations. Those from before
 * an edit stand until they are replaced, so that no fact flickers.
 */
export function withRescoring(stored: Prediction, rescoring: Rescoring | undefined): Prediction {
  if (rescoring?.basis.model !== stored.model) return stored;
  const known = combined.get(rescoring);
  if (known?.stored === stored) return known.whole;
  const others = stored.candidates.filter(({ relation }) => !rescoring.relations.has(relation));
  const whole = { ...stored, candidates: [...others, ...rescoring.candidates] };
  combined.set(rescoring, { stored, whole });
  return whole;
}
