import { useState } from "preact/hooks";
import { count } from "../../format";
import { isStale } from "../../state/document-commands";
import { exportDocuments } from "../../state/exporting";
import { ordered, doc } from "../../state/workspace";
import { Button } from "../parts/Button";
import { closeDialog, Dialog } from "../parts/Dialog";
import { Segments } from "../parts/Segments";
import { Switch } from "../parts/Switch";

interface Format {
  id: string;
  name: string;
  /** What the format cannot hold. */
  drops: string;
  /** Set if the format's facts are read back as confirmed, and its documents as done. */
  readsAsGold?: true;
}

const JSON_LINES: Format = {
  id: "jsonl",
  name: "JSON Lines",
  drops: "Keeps everything. Train on this one.",
};

const FORMATS: Format[] = [
  JSON_LINES,
  {
    id: "docred",
    name: "DocRED",
    drops: "Drops rejections, status, scores and the text’s spacing.",
    readsAsGold: true,
  },
  {
    id: "pubtator",
    name: "PubTator",
    drops: "Drops rejections, status, scores and evidence.",
    readsAsGold: true,
  },
  { id: "bioc-xml", name: "BioC XML", drops: "Keeps status. Drops rejections and evidence." },
  { id: "bioc-json", name: "BioC JSON", drops: "Keeps status. Drops rejections and evidence." },
  {
    id: "brat",
    name: "brat",
    drops: "A zip. Drops rejections, status, scores and evidence.",
    readsAsGold: true,
  },
  {
    id: "label-studio",
    name: "Label Studio",
    drops: "A zip. Keeps what is done. Drops rejections, status and evidence.",
  },
  {
    id: "csv",
    name: "CSV",
    drops: "A row for each fact, with its status. Cannot be opened again.",
  },
  { id: "graphml", name: "GraphML", drops: "For Gephi or Cytoscape. Cannot be opened again." },
  { id: "html", name: "HTML", drops: "A report to read. Cannot be opened again." },
];

type Scope = "open" | "done" | "all";

/** `everything` is for saving work that is about to be lost, whichever document is open. */
export function Export({ everything = false }: { everything?: boolean }) {
  const [format, setFormat] = useState(JSON_LINES);
  const [pickedScope, setScope] = useState<Scope | null>(everything ? "all" : null);
  const [withUndecided, setWithUndecided] = useState(true);
  const sets = {
    open: doc.value ? [doc.value] : [],
    done: ordered.value.filter(({ done }) => done),
    all: ordered.value,
  };
  const isAlone = sets.all.length === 0 || (doc.value !== null && !sets.all.includes(doc.value));
  // Unless asked, a format with no status gets no unfinished work, which would come back as gold.
  const scope =
    pickedScope ?? (isAlone ? "open" : format.readsAsGold && sets.done.length > 0 ? "done" : "all");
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
        {FORMATS.map((it) => (
          <label key={it.id}>
            <input
              type="radio"
              name="format"
              value={it.id}
              checked={it === format}
              onChange={() => setFormat(it)}
            />
            <b>{it.name}</b> <span class="note">{it.drops}</span>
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
      {format.readsAsGold && unfinished.length > 0 && (
        <p class="banner danger">
          {format.name} cannot say what is unfinished: read back,{" "}
          {count(unfinished.length, "unfinished document")} would count as done, and every fact as
          confirmed.
        </p>
      )}
      {format === JSON_LINES && (
        <p class="note">
          <code>ncdre-train finetune FILE -o mine.ncdre</code> learns all of a done document, and of
          any other only what you accepted or rejected. Then open the new model here.
        </p>
      )}
      <div class="row end">
        <Button
          class="primary"
          disabled={chosen.length === 0}
          onClick={() => {
            closeDialog();
            void exportDocuments(chosen, format.id, withUndecided);
          }}
        >
          Export {count(chosen.length, "document")}
        </Button>
      </div>
    </Dialog>
  );
}
