/** A score estimates the chance that a fact is right. Facts above this score are reported. */
export const THRESHOLD = 0.5;
