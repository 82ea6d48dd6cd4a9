/** The words for each relation, from the schema that the engine is built with. */

import schema from "../../core/document/src/relations.json" with { type: "json" };

const RELATIONS = new Map(schema.map((relation) => [relation.id, relation]));

/** Returns what stands between head and tail in a sentence. An unknown relation reads as its label. */
export function phraseOf(relation: string, label: string, tail = ""): string {
  const phrase = RELATIONS.get(relation)?.phrase ?? label;
  return namesDay(tail) ? phrase.replace(/ in$/, " on") : phrase;
}

const MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?";
const DAY = "\\d\\d?(st|nd|rd|th)?";
const DATE = new RegExp(`^(${DAY} (of )?${MONTH}|${MONTH} ${DAY})( ?,? \\d{3,4})?$`, "i");

/** English says "born in 1931", but "born on 4 May 1931". */
function namesDay(name: string): boolean {
  return DATE.test(name);
}

/** Returns the words, besides its label, by which a search finds a relation. */
export function searchTermsOf(relation: string): string {
  const { phrase = "", aliases = [] } = RELATIONS.get(relation) ?? {};
  return [relation, phrase, ...aliases].join(" ");
}
