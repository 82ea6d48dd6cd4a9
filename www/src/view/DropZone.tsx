import { useEffect, useState } from "preact/hooks";
import formats from "virtual:formats";
import { droppedFrom } from "../files/disk";
import { openFiles } from "../state/opening";
import { complain } from "../state/notices";
import { closeDialog } from "./parts/Dialog";

const READABLE_TITLES = formats.filter(({ readable }) => readable).map(({ title }) => title);

/** The whole window takes dropped files. */
export function DropZone() {
  const [depth, setDepth] = useState(0);
  useEffect(() => {
    const listening = new AbortController();
    const on = (
      type: "dragenter" | "dragleave" | "dragover" | "drop",
      handle: (transfer: DataTransfer) => void,
    ) =>
      addEventListener(
        type,
        (event) => {
          if (!event.dataTransfer?.types.includes("Files")) return;
          event.preventDefault();
          handle(event.dataTransfer);
        },
        { signal: listening.signal },
      );
    on("dragenter", () => setDepth((old) => old + 1));
    on("dragleave", () => setDepth((old) => Math.max(0, old - 1)));
    on("dragover", (transfer) => (transfer.dropEffect = "copy"));
    on("drop", (transfer) => {
      setDepth(0);
      closeDialog();
      droppedFrom(transfer).then(openFiles).catch(complain);
    });
    return () => listening.abort();
  }, []);
  if (depth === 0) return null;
  return (
    <div class="drop-zone">
      <b>Drop to open</b>
      {READABLE_TITLES.join(", ")}, or a .ncdre model
    </div>
  );
}
