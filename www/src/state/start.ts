/** Takes the page from its first load to an open document. */

import { isModelCached } from "../download/files";
import { EXAMPLES } from "../examples";
import { isShared } from "../link";
import type { Doc } from "../work/doc";
import { draft, openLink, readText } from "./composer";
import { startLearning } from "./learning";
import { openedLink } from "./linked-pair";
import { mayDownload, model } from "./model";
import { openReport } from "./opening";
import { retry, startReading, status } from "./reading";
import { restore, startSaving } from "./saving";
import { watchPersistence } from "./storage";
import { currentKey, ordered, scratch, doc } from "./workspace";

/** Whether downloading the model may cost money. */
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

/** A pasted text's prediction is not saved, so the text is read again, under a new key. */
async function readAgain({ key, text }: Doc): Promise<void> {
  const link = openedLink.value;
  await readText(text);
  if (link?.key === key) openedLink.value = { ...link, key: currentKey.value };
}

async function reopen(): Promise<void> {
  const last = doc.value;
  if (last && last === scratch.value && !last.entities) await readAgain(last);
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
  addEventListener("online", () => {
    if (status.value.kind === "error") retry();
  });
  startSaving(() => void startAfresh());
  watchPersistence();
  startReading();
  startLearning();
}
