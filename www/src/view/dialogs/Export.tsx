import { useState } from "preact/hooks";
import formats from "virtual:formats";
import { count } from "../../format";
import { isStale } from "../../state/document-commands";
import { exportDocuments } from "../../state/exporting";
import { ordered, doc } from "../../state/workspace";
import { Button } from "../parts/Button";
import { closeDialog, Dialog } from "../parts/Dialog";
import { Segments } from "../parts/Segments";
import { Switch } from "../parts/Switch";

const WRITABLE_FORMATS = formats.filter(({ writable }) => writable);
/** Only this format keeps rejections, so it is the one to train on. */
const TRAINING_FORMAT = "jsonl";

type Scope = "open" | "done" | "all";

/** `everything` is for saving work that is about to be lost, whichever document is open. */
export function Export({ everything = false }: { everything?: boolean }) {
  const [format, setFormat] = useState(TRAINING_FORMAT);
  const [pickedScope, setScope] = useState<Scope | null>(everything ? "all" : null);
  const [withUndecided, setWithUndecided] = useState(true);
  const sets = {
    open: doc.value ? [doc.value] : [],
    done: ordered.value.filter(({ done }) => done),
    all: ordered.value,
  };
  const isAlone = sets.all.length === 0 || (doc.value !== null && !sets.all.includes(doc.value));
  const scope = pickedScope ?? (isAlone ? "open" : "all");
  const chosen = sets[scope];
  const unfinished = chosen.filter(({ done }) => !done);
  const unread = unfinished.filter(isStale).length;
  const scopes = [
    ["open", "This document"],
    ["done", `Done ${sets.done.length}`],
    ["all", `All ${sets.all.length}`],
  ] as const;

  return (
    <Dialog title="Export" class="wide">
      <Segments label="Documents" options={scopes} value={scope} onChange={setScope} />
      <fieldset class="formats" aria-label="Format">
        {WRITABLE_FORMATS.map(({ name, title, keeps }) => (
          <label key={name}>
            <input
              type="radio"
              name="format"
              value={name}
              checked={name === format}
              onChange={() => setFormat(name)}
            />
            <b>{title}</b> <span class="note">{keeps}</span>
          </label>
        ))}
      </fieldset>
      {unfinished.length > 0 && (
        <Switch checked={withUndecided} onChange={setWithUndecided}>
          Include the model’s undecided facts in unfinished documents
        </Switch>
      )}
      {withUndecided && unread > 0 && (
        <p class="note">
          The model in use has not read {count(unread, "document")} of these as they now are.
        </p>
      )}
      {format === TRAINING_FORMAT && (
        <p class="note">
          <code>ncdre-train finetune FILE -o mine.ncdre</code> learns a done document’s facts, and
          of any other only what you accepted or rejected. Then open the new model here.
        </p>
      )}
      <div class="row end">
        <Button
          class="primary"
          disabled={chosen.length === 0}
          onClick={() => {
            closeDialog();
            void exportDocuments(chosen, format, withUndecided);
          }}
        >
          Export {count(chosen.length, "document")}
        </Button>
      </div>
    </Dialog>
  );
}
