import { useEffect, useRef, useState } from "preact/hooks";
import { count } from "../../format";
import { isStale, openDocument, predictAll } from "../../state/document-commands";
import { tell } from "../../state/notices";
import { currentKey, ordered, removeDocument } from "../../state/workspace";
import type { Sheet } from "../../work/sheet";
import { Button } from "../parts/Button";
import { closeDialog, Dialog } from "../parts/Dialog";
import { Icon } from "../parts/Icon";
import { More } from "../parts/More";
import { Segments } from "../parts/Segments";

const BATCH = 100;
/** With more, the dialog keeps one height while a search shortens the list. */
const FEW = 8;

interface Removed {
  id: string;
  restore: () => void;
}

function offerBack(removed: Removed[]): void {
  if (removed.length === 0) return;
  const run = () => removed.forEach(({ restore }) => restore());
  tell(`Removed ${count(removed.length, "document")}.`, { label: "Undo", run });
}

export function Documents() {
  const [showDone, setShowDone] = useState<boolean | null>(null);
  const [query, setQuery] = useState("");
  const [limit, setLimit] = useState(BATCH);
  const [removed, setRemoved] = useState<Removed[]>([]);
  const removedAtClose = useRef(removed);
  removedAtClose.current = removed;
  useEffect(() => () => offerBack(removedAtClose.current), []);
  const all = ordered.value;
  const unfinished = all.filter(({ done }) => !done);
  const unread = unfinished.filter(isStale).length;
  const sought = query.toLowerCase();
  const listed = all.filter(
    ({ done, id, text }) =>
      (showDone ?? done) === done &&
      (!sought || id.toLowerCase().includes(sought) || text.toLowerCase().includes(sought)),
  );
  const views = [
    [null, `All ${all.length}`],
    [false, `Unfinished ${unfinished.length}`],
    [true, `Done ${all.length - unfinished.length}`],
  ] as const;
  const last = removed.at(-1);

  return (
    <Dialog title="Documents" class={all.length + removed.length > FEW ? "wide tall" : "wide"}>
      <div class="row">
        <Segments label="Show" options={views} value={showDone} onChange={setShowDone} />
        <input
          type="search"
          aria-label="Search documents"
          placeholder="Search"
          spellcheck={false}
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
      </div>
      <div class="scroller">
        <ul id="documents" class="documents">
          {listed.slice(0, limit).map((sheet) => (
            <li key={sheet.key}>
              <Entry sheet={sheet} />
              <Button
                icon="remove"
                label={`Remove ${sheet.id}`}
                onClick={() =>
                  setRemoved([...removed, { id: sheet.id, restore: removeDocument(sheet) }])
                }
              />
            </li>
          ))}
        </ul>
        <More left={listed.length - limit} onMore={() => setLimit(limit + BATCH)} />
        {listed.length === 0 && <p class="plain-answer">None.</p>}
      </div>
      <div class="row end">
        {last && (
          <Button
            icon="undo"
            onClick={() => {
              last.restore();
              setRemoved(removed.slice(0, -1));
            }}
          >
            <span class="clipped">Bring back {last.id}</span>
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

function Entry({ sheet: { key, id, done, decisions } }: { sheet: Sheet }) {
  const decided = decisions.filter(({ status }) => status !== "predicted").length;
  return (
    <button
      type="button"
      class="entry"
      aria-current={key === currentKey.value}
      onClick={() => {
        closeDialog();
        openDocument(key);
      }}
    >
      <span class="state" data-done={done} role="img" aria-label={done ? "Done" : "Unfinished"}>
        {done && <Icon name="accept" />}
      </span>
      <span class="clipped">{id}</span>
      <span class="note">{decided > 0 && count(decided, "decision")}</span>
    </button>
  );
}
