/** Saves the engine's figure of the chosen pair on the person's disk. */

import { fileStem, saveAs } from "../files/disk";
import { rasterise } from "../files/png";
import { indexedPair } from "./answers";
import { nameOf, sentenceOf } from "./facts";
import { DOWNLOAD_MB, mayDownload, reader } from "./model";
import { runTask, tell } from "./notices";
import { shownInput } from "./reading";
import { fact, masked, pair } from "./selection";

export function saveFigure(extension: "svg" | "png"): void {
  const [input, chosen] = [shownInput.value, indexedPair.value];
  if (input === null || !chosen) return;
  const question = { type: "figure", pair: chosen, masked: masked.value } as const;
  const name = `${fileStem(title())}.${extension}`;
  const run = () => {
    mayDownload.value = true;
    void runTask("Drawing the figure", async (signal) => {
      const job = { signal, onProgress: () => undefined };
      const figure = await reader().ask(input, question, job, signal);
      if (!figure) return;
      const svg = new Blob([figure.svg], { type: "image/svg+xml" });
      saveAs(name, extension === "svg" ? svg : await rasterise(svg));
    });
  };
  // An example's heatmap is shown before the person has agreed to download the model.
  const request = `A figure needs the model: about ${DOWNLOAD_MB} MB, once.`;
  if (mayDownload.value) run();
  else tell(request, { label: "Download and save", run });
}

function title(): string {
  if (fact.value && fact.value.status !== "rejected") return sentenceOf(fact.value);
  return pair.value ? `${nameOf(pair.value.head)} ${nameOf(pair.value.tail)}` : "";
}
