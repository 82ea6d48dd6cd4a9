/** Writes documents to a file on the person's disk. */

import { THRESHOLD } from "../document";
import { carryOut } from "../files/client";
import { fileStem, saveAs } from "../files/disk";
import { count } from "../format";
import type { Doc } from "../work/doc";
import { toFile } from "../work/exchange";
import { threshold } from "./facts";
import { entityTypes, relations } from "./labels";
import { runTask, tell } from "./notices";
import { fullyRestored } from "./saving";
import { currentKey, predictions } from "./workspace";

export function exportDocuments(
  chosen: Doc[],
  format: string,
  withUndecided: boolean,
): Promise<void> {
  const [open, cut] = [currentKey.value, threshold.value];
  const documentOf = (doc: Doc) => {
    // A lowered threshold shows more of the open document only, so only that gets more.
    const floor = doc.key === open ? 0 : THRESHOLD;
    return toFile(doc, predictions.value.get(doc.key), withUndecided ? Math.max(cut, floor) : null);
  };
  const stem = chosen.length === 1 ? fileStem(chosen[0]?.id ?? "") : "documents";
  const labels = { entity_types: entityTypes.value, relations: relations.value };
  return runTask("Exporting", async (signal, report) => {
    await fullyRestored;
    const documents = chosen.map(documentOf);
    const order = { type: "write", format, stem, labels, documents } as const;
    const { name, blob } = await carryOut(order, signal, report);
    saveAs(name, blob);
    tell(`Exported ${count(documents.length, "document")} as ${name}.`);
  });
}
