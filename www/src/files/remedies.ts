/** Finds the settings with which a file that failed might be read. */

import type { FileMessage } from "./protocol";

const ENCODINGS = [
  { title: "Windows-1252", encoding: "windows-1252" },
  { title: "UTF-16", encoding: "utf-16le" },
  { title: "UTF-16BE", encoding: "utf-16be" },
];

/** Returns each encoding that might mend a failure, with the failures that it might mend. */
export function encodingsToOffer(failures: FileMessage[]) {
  return ENCODINGS.map((offer) => ({
    ...offer,
    failures: failures.filter(
      ({ remedy }) => typeof remedy === "object" && remedy.encoding === offer.encoding,
    ),
  })).filter((offer) => offer.failures.length > 0);
}
