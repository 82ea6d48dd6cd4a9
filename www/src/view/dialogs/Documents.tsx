import { useState } from "preact/hooks";
import { count } from "../../format";
import { corpusChanges, removeDocuments, undoCorpusChange } from "../../state/corpus";
import { isStale, predictAll } from "../../state/document-commands";
import { ordered } from "../../state/workspace";
import type { Doc } from "../../work/doc";
import { isCorrected } from "../../work/fingerprint";
import { Button } from "../parts/Button";
import { closeDialog, Dialog } from "../parts/Dialog";
import { Segments } from "../parts/Segments";
import { DocumentList } from "./DocumentList";

/** With more documents than this, the dialog keeps one height while a search shortens the list. */
const FEW = 8;

const FILTERS = {
  All: () => true,
  Unfinished: ({ done }: Doc) => !done,
  Done: ({ done }: Doc) => done,
  Corrected: isCorrected,
};
type Filter = keyof typeof FILTERS;

export function Documents() {
  const all = ordered.value;
  const [isTall] = useState(all.length > FEW);
  const [filter, setFilter] = useState<Filter>("All");
  const [query, setQuery] = useState("");
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());

  const sought = query.toLowerCase();
  const matches = ({ id, text }: Doc) =>
    !sought || id.toLowerCase().includes(sought) || text.toLowerCase().includes(sought);
  const listed = all.filter((doc) => FILTERS[filter](doc) && matches(doc));
  // A ticked document that a filter hides is not selected, so that it is never removed unseen.
  const selected = listed.filter(({ key }) => ticked.has(key));
  const filters = (Object.keys(FILTERS) as Filter[]).map(
    (name) => [name, `${name} ${all.filter(FILTERS[name]).length}`] as const,
  );
  const unread = all.filter((doc) => !doc.done && isStale(doc)).length;
  const lastChange = corpusChanges.value.at(-1);

  return (
    <Dialog title="Documents" class={isTall ? "wide tall" : "wide"}>
      <div class="row">
        <Segments label="Show" options={filters} value={filter} onChange={setFilter} />
        <input
          type="search"
          aria-label="Search documents"
          placeholder="Search"
          spellcheck={false}
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
      </div>
      <div class="row select-all">
        <label>
          <input
            type="checkbox"
            checked={selected.length > 0 && selected.length === listed.length}
            indeterminate={selected.length > 0 && selected.length < listed.length}
            onChange={({ currentTarget }) =>
              setTicked(new Set(currentTarget.checked ? listed.map(({ key }) => key) : []))
            }
          />
          Select all
        </label>
        <Button
          class="quiet"
          icon="remove"
          disabled={selected.length === 0}
          onClick={() => {
            removeDocuments(selected);
            setTicked(new Set());
          }}
        >
          Remove {selected.length > 0 ? count(selected.length, "document") : "selected"}
        </Button>
      </div>
      <DocumentList
        key={`${filter} ${sought}`}
        listed={listed}
        ticked={ticked}
        onTick={setTicked}
      />
      <div class="row end">
        {lastChange && (
          <Button icon="undo" onClick={() => undoCorpusChange(lastChange)}>
            <span class="clipped">Undo {lastChange.description}</span>
          </Button>
        )}
        {unread > 0 && (
          <Button
            onClick={() => {
              closeDialog();
              void predictAll(({ done }) => !done);
            }}
          >
            Predict {count(unread, "unfinished document")}
          </Button>
        )}
      </div>
    </Dialog>
  );
}
