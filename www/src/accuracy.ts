/** How often the bundled model is right, as measured after its training. */

/** Precision and recall, from 0 to 1. */
export interface Rates {
  p: number;
  r: number;
}

export interface RelationRates extends Rates {
  /** The number of predictions that the precision was measured on. */
  predicted: number;
}

/** A precision from fewer predictions than this says too little to be quoted. */
export const MIN_PREDICTIONS = 10;

export interface Accuracy {
  /** The rates from raw text on model-labelled news, with each fact counted once. */
  news: Rates;
  /** The rates on the same news, for each relation with at least `MIN_PREDICTIONS`. */
  newsByRelation: Record<string, RelationRates>;
  /** The rates from raw text on Re-DocRED test, counted in the same way. */
  rawText: Rates;
  /** The rates with the correct entities on Re-DocRED test. */
  entitiesGiven: Rates;
  /** The rates with the correct entities, for each relation that the test set has. */
  byRelation: Record<string, Rates>;
}
