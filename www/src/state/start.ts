/** Takes the page from its first load to an open document. */

import { isModelCached } from "../download/files";
import { EXAMPLES } from "../examples";
import { isShared } from "../link";
import { draft, openLink, readText } from "./composer";
import { mayDownload, model } from "./model";
import { openReport } from "./opening";
import { startReading } from "./reading";
import { restore, startSaving } from "./saving";
import { watchPersistence } from "./storage";
import { currentKey, ordered, scratch, doc } from "./workspace";

/** Whether downloading 40 MB may cost money. */
function mayBeMetered(): boolean {
  const { connection } = navigator as { connection?: { saveData?: boolean } };
  return connection?.saveData === true || matchMedia("(pointer: coarse), (width <= 40rem)").matches;
}

/** Shows the page as a first visit finds it, once the saved work has been cleared. */
export function startAfresh(): Promise<void> {
  openReport.value = null;
  draft.value = EXAMPLES[0].text;
  return readText(draft.value);
}

async function reopen(): Promise<void> {
  const last = doc.value;
  if (last && last === scratch.value && !last.entities) await readText(last.text);
  else if (!last && ordered.value[0]) currentKey.value = ordered.value[0].key;
  else if (!last) await readText(EXAMPLES[0].text);
}

export async function start(): Promise<void> {
  const [, cached] = await Promise.all([restore(), isModelCached()]);
  mayDownload.value = cached || model.value.file !== undefined || !mayBeMetered();
  if (!(isShared(location.hash) && (await openLink()))) await reopen();
  addEventListener("hashchange", () => {
    if (isShared(location.hash)) void openLink();
  });
  startSaving(() => void startAfresh());
  watchPersistence();
  startReading();
}
