/** Writes documents to a file on the person's disk. */

import { THRESHOLD } from "../scores";
import { runFileRequest } from "../files/client";
import { fileStem, saveAs } from "../files/disk";
import { count } from "../format";
import type { Doc } from "../work/doc";
import { toFile } from "../work/exchange";
import { showRestatements, threshold } from "./facts";
import { entityTypes, relations } from "./labels";
import { rescoreAll, takesSchema } from "./learning";
import { notice, runTask } from "./notices";
import { fullyRestored } from "./saving";
import { isWorkbenchOpen } from "./workbench";
import { currentKey, predictions, rescorings } from "./workspace";

const UNSCORED = "left out the undecided facts of your relations, since the model is not running";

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
  // The HTML report shows restated facts if the page does.
  const showAllFacts = isWorkbenchOpen.value || showRestatements.value;
  return runTask("Exporting", async (signal, report) => {
    await fullyRestored;
    const keys = new Set(withUndecided ? chosen.filter(takesSchema).map(({ key }) => key) : []);
    if (keys.size > 0) await rescoreAll(({ key }) => keys.has(key), signal, report);
    const unscored = [...keys].some((key) => !rescorings.value.has(key)) ? [UNSCORED] : [];
    const documents = chosen.map(documentOf);
    const request = { type: "write", format, stem, labels, showAllFacts, documents } as const;
    const { name, blob, notices } = await runFileRequest(request, signal, report);
    saveAs(name, blob);
    notice.value = {
      message: `Exported ${count(documents.length, "document")} as ${name}.`,
      details: [...notices.map(({ message }) => message), ...unscored],
    };
  });
}
