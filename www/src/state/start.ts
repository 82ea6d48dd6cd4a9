/** From a cold page to an open document. */

import { isModelCached } from "../download/files";
import { EXAMPLES } from "../examples";
import { isShared } from "../link";
import { draft, openLink, readText } from "./composer";
import { mayDownload, ownModel } from "./model";
import { startReading } from "./reading";
import { restore, startSaving } from "./saving";
import { currentKey, ordered, scratch, sheet } from "./workspace";

/** Where 40 MB may cost money. */
function mayBeMetered(): boolean {
  const { connection } = navigator as { connection?: { saveData?: boolean } };
  return connection?.saveData === true || matchMedia("(pointer: coarse), (width <= 40rem)").matches;
}

export function openFirstExample(): Promise<void> {
  draft.value = EXAMPLES[0].text;
  return readText(draft.value);
}

async function reopen(): Promise<void> {
  const last = sheet.value;
  if (last && last === scratch.value && !last.entities) await readText(last.text);
  else if (!last && ordered.value[0]) currentKey.value = ordered.value[0].key;
  else if (!last) await readText(EXAMPLES[0].text);
}

export async function start(): Promise<void> {
  const [, cached] = await Promise.all([restore(), isModelCached()]);
  mayDownload.value = cached || ownModel.value !== null || !mayBeMetered();
  if (!(isShared(location.hash) && (await openLink()))) await reopen();
  addEventListener("hashchange", () => {
    if (isShared(location.hash)) void openLink();
  });
  startSaving(() => void openFirstExample());
  startReading();
}
