/** Precision and recall, in 0..1. */
export interface Rates {
  p: number;
  r: number;
}

/** Measured on Re-DocRED test. */
export interface Accuracy {
  rawText: Rates;
  entitiesGiven: Rates;
  /** With entities given. A relation that the test set lacks has no entry. */
  byRelation: Record<string, Rates>;
}
