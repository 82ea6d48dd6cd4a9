/** Finds the settings with which a file that failed might be read. */

import formats from "virtual:formats";
import type { FileMessage } from "./protocol";

/** An error record does not say that the encoding is at fault, except by these words in its message. */
const OTHER_ENCODINGS = [
  { sign: "not UTF-8", title: "Windows-1252", encoding: "windows-1252" },
  { sign: "--encoding utf-16le", title: "UTF-16", encoding: "utf-16le" },
];
const ENCODING_ADVICE = /: (name its encoding, as in|for that, give) --encoding.*/;

const FORMATS_WITH_FIELDS = ["csv", "tsv", "jsonl", "label-studio"];

/** Returns each encoding that might mend a failure, with the failures that it might mend. */
export function encodingsToOffer(failures: FileMessage[]) {
  return OTHER_ENCODINGS.map(({ sign, ...offer }) => ({
    ...offer,
    failures: failures.filter(({ message }) => message.includes(sign)),
  })).filter((offer) => offer.failures.length > 0);
}

/** Removes the advice about a command-line option, for which the page has a button. */
export function withoutEncodingAdvice(message: string): string {
  return message.replace(ENCODING_ADVICE, "");
}

/** Whether a file's name says that its text is in one of several columns or fields. */
export function hasFields(path: string): boolean {
  const name = path.toLowerCase().replace(/\.gz$/, "");
  const extensions = formats
    .filter((format) => FORMATS_WITH_FIELDS.includes(format.name))
    .flatMap((format) => format.extensions);
  return extensions.some((extension) => name.endsWith(`.${extension}`));
}
