import type { Explanation, Extraction, Pair } from "./document.ts";

/** What the model made of an example when the site was built. */
export interface Prepared {
  extraction: Extraction;
  /** For each pair with a fact. */
  explanations: Record<string, Explanation>;
}

/** An example is one passage, so the relation makes no difference. */
export function explanationKey({ head, tail }: Pair): string {
  return `${head} ${tail}`;
}

/** The subjects are invented, so that the model has to read the facts and cannot recall them. */
export const EXAMPLES = [
  {
    title: "A composer",
    text:
      "Marit Velde was born on 4 May 1931 in Bergen, Norway, and became a composer. " +
      "She studied at the University of Oslo, and in 1958 she married the painter Anders Holm. " +
      "Velde was a member of the Nordic Composers Guild. " +
      "The NCG honoured her with a festival shortly before she died in Stockholm, Sweden.",
  },
  {
    title: "A company",
    text:
      "Harbour Light Instruments is a Canadian maker of marine sensors, based in Halifax, Nova Scotia. " +
      "It was founded in 1987 by the engineer Thomas Okafor. " +
      "HLI was acquired by Brandt Marine Group of Germany in 2009. " +
      "Okafor, a graduate of McGill University, retired two years later.",
  },
  {
    title: "A film",
    text:
      "The Salt Orchard is an Irish drama film directed by Nora Keane. " +
      "It stars Daniel Whitlock and Aoife Brennan as two lighthouse keepers in County Mayo. " +
      "Keane adapted the screenplay from a novel by Peter Lachlan. " +
      "The film was produced by Greywater Pictures and released on 12 October 1996.",
  },
  {
    title: "A river",
    text:
      "The Tarrow River is a short river in Otago, on the South Island of New Zealand. " +
      "It rises in the Kelsey Range and flows east for 42 kilometres, past the village of Port Ansell. " +
      "The river is a tributary of the Clutha River, which empties into the Pacific Ocean.",
  },
] as const;
