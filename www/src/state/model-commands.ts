/** Opens a person's own model, and switches between it and the bundled one. */

import { batch } from "@preact/signals";
import { messageOf } from "../errors";
import { newKey } from "../work/doc";
import { predictAll } from "./document-commands";
import { bundledChosen, mayDownload, model, newReader, ownModel, use, type Model } from "./model";
import { runTask, tell } from "./notices";
import { currentKey } from "./workspace";

/** wasm has 4 GB in all, and holds a model twice while it loads. */
const MAX_MODEL_BYTES = 1e9;

/** The model in use stays until the new one has started. */
export function openModel(file: File): Promise<void> {
  return runTask(`Opening ${file.name}`, async (signal) => {
    if (file.size > MAX_MODEL_BYTES) {
      throw new Error(`${file.name} is over the limit of ${MAX_MODEL_BYTES / 1e9} GB.`);
    }
    // The bytes are copied, since the next fine-tuning may overwrite the file.
    const bytes = await new Response(file.stream()).blob();
    const candidate = newReader(bytes);
    try {
      const info = await candidate.info({ signal, onProgress: () => undefined });
      const opened: Model = { id: newKey(), info, file: { name: file.name, bytes } };
      batch(() => {
        use(opened, candidate);
        mayDownload.value = true;
        ownModel.value = opened;
        switchModel("own");
      });
    } catch (cause) {
      candidate.close();
      throw new Error(`${file.name} was not opened. ${messageOf(cause)}`, { cause });
    }
  });
}

/** A person's own model is kept while the bundled one is in use. */
export function switchModel(to: "own" | "bundled"): void {
  bundledChosen.value = to === "bundled";
  tell(`Now using ${model.value.file?.name ?? "the page’s own model"}. Your decisions are kept.`);
  void predictAll(({ done, key }) => !done && key !== currentKey.value);
}
