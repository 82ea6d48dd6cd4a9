import { useEffect, useRef, useState } from "preact/hooks";
import { count } from "../../format";
import { removeDocuments } from "../../state/corpus";
import { openDocument } from "../../state/document-commands";
import { currentKey } from "../../state/workspace";
import type { Doc } from "../../work/doc";
import { isCorrected } from "../../work/fingerprint";
import { Button } from "../parts/Button";
import { closeDialog } from "../parts/Dialog";
import { Icon } from "../parts/Icon";
import { More } from "../parts/More";

/** A corpus has thousands of documents; they are added this many at a time. */
const BATCH = 100;

interface Props {
  listed: Doc[];
  /** The keys of the documents whose boxes are ticked. */
  ticked: ReadonlySet<string>;
  onTick: (ticked: ReadonlySet<string>) => void;
}

/** The list opens at the current document, and grows from there in both directions. */
export function DocumentList({ listed, ticked, onTick }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const lastTicked = useRef<Doc | null>(null);
  const [range, setRange] = useState(() => {
    const at = listed.findIndex(({ key }) => key === currentKey.value);
    const from = Math.max(0, at - BATCH / 2);
    return { from, to: from + BATCH };
  });
  // Removals may have left the list shorter than the range.
  const from = Math.min(range.from, Math.max(0, listed.length - BATCH / 2));

  // This is not a layout effect, since the dialog around the list must be shown first.
  useEffect(() => {
    box.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "center" });
  }, []);

  /** With Shift, a click also ticks or unticks every document back to the one clicked last. */
  function toggle(doc: Doc, withShift: boolean): void {
    const at = listed.indexOf(doc);
    const last = withShift && lastTicked.current ? listed.indexOf(lastTicked.current) : -1;
    const affected = last < 0 ? [doc] : listed.slice(Math.min(at, last), Math.max(at, last) + 1);
    const next = new Set(ticked);
    for (const { key } of affected) {
      if (ticked.has(doc.key)) next.delete(key);
      else next.add(key);
    }
    lastTicked.current = doc;
    onTick(next);
  }

  return (
    <div ref={box} class="scroller">
      {from > 0 && (
        <Button
          class="more"
          onClick={() => setRange({ ...range, from: Math.max(0, from - BATCH) })}
        >
          {from.toLocaleString("en")} earlier
        </Button>
      )}
      <ul id="documents" class="documents">
        {listed.slice(from, range.to).map((doc) => (
          <li key={doc.key}>
            <input
              type="checkbox"
              aria-label={`Select ${doc.id}`}
              checked={ticked.has(doc.key)}
              onClick={(event) => toggle(doc, event.shiftKey)}
            />
            <Entry doc={doc} />
            <Button
              icon="remove"
              label={`Remove ${doc.id}`}
              onClick={() => removeDocuments([doc])}
            />
          </li>
        ))}
      </ul>
      <More
        left={listed.length - range.to}
        onMore={() => setRange({ ...range, to: range.to + BATCH })}
      />
      {listed.length === 0 && <p class="plain-answer">None.</p>}
    </div>
  );
}

function Entry({ doc }: { doc: Doc }) {
  const { key, id, done, decisions, baseline } = doc;
  const decided = decisions.filter(({ status }) => status !== "predicted").length;
  const corrected = isCorrected(doc);
  const cameWithThem = baseline !== null && !corrected;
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
      <span class="note">
        {decided > 0 &&
          (cameWithThem ? `${count(decided, "fact")} as opened` : count(decided, "decision"))}
      </span>
      {corrected && <span class="count">Corrected</span>}
    </button>
  );
}
