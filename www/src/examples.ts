import type { Explanation, Extraction } from "./json.generated.ts";

/** What the model made of an example when the site was built. */
export interface Prepared {
  extraction: Extraction;
  /** Each pair with a fact has an explanation. */
  explanations: Record<string, Explanation>;
}

/** An example is one passage, so the relation makes no difference. */
export function explanationKey({ head, tail }: Pick<Explanation, "head" | "tail">): string {
  return `${head} ${tail}`;
}

/** The subjects are invented, so that the model has to read the facts and cannot recall them. */
export const EXAMPLES = [
  {
    title: "A news story",
    text:
      "LEEDS — Battery maker Corvane Energy said on Tuesday it had bought Dutch rival Veldhuis Power " +
      "for £140m, its biggest deal since Priya Raman founded the company in 2014.\n" +
      "Veldhuis, which is based in Eindhoven and employs about 300 people, has been looking for a " +
      "buyer since losing its main customer last spring. Its chief executive, Joost Terlouw, will " +
      "join the Corvane board.\n" +
      "“Nobody is losing their job over this,” Raman told reporters at the firm’s headquarters in Leeds.\n" +
      "Not everyone is convinced. Helen Ashworth, an analyst at Marlow Securities, called the price " +
      "“hard to justify”. Shares in Corvane closed down 4%.",
  },
  {
    title: "An e-mail",
    text:
      "Hi Tom,\n" +
      "Quick one before I forget: I ran into Dana Whitcombe in Denver last week. She’s left " +
      "Brightfold and is now running sales at Kestrel Freight, over in Portland. Turns out her " +
      "husband, Luis Arrieta, went to Purdue with you! Small world.\n" +
      "Anyway, Kestrel is owned by Norland Group these days, so any contract has to go through " +
      "their legal people. Could you send her our pricing by Friday? No rush on the rest.\n" +
      "Thanks,\n" +
      "Meg Okafor\n" +
      "Account Director, Tarnwell Software",
  },
  {
    title: "A composer",
    text:
      "Marit Velde was born on 4 May 1931 in Bergen, Norway, and became a composer. " +
      "She studied at the University of Oslo, and in 1958 she married the painter Anders Holm. " +
      "Velde was a member of the Nordic Composers Guild. " +
      "The NCG honoured her with a festival shortly before she died in Stockholm, Sweden.",
  },
  {
    title: "A river",
    text:
      "The Tarrow River is a short river in Otago, on the South Island of New Zealand. " +
      "It rises in the Kelsey Range and flows east for 42 kilometres, past the village of Port Ansell. " +
      "The river is a tributary of the Clutha River, which empties into the Pacific Ocean.",
  },
] as const;

export function isExample(text: string): boolean {
  return EXAMPLES.some((example) => example.text === text);
}
