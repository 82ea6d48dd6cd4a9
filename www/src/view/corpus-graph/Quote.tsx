import type { ComponentChildren } from "preact";
import { partition } from "../../spans";
import type { Quotation } from "../../work/corpus-graph";

export function Quote({ text, mentions, ...range }: Quotation) {
  return (
    <span class="quote">
      {partition(range, mentions).map(({ start, end, owner }) =>
        owner ? <b key={start}>{text.slice(start, end)}</b> : text.slice(start, end),
      )}
    </span>
  );
}

interface Props {
  document: string;
  onClick: () => void;
  children: ComponentChildren;
}

/** A quotation that leads to its document. */
export function QuoteButton({ document, onClick, children }: Props) {
  return (
    <button type="button" class="source" title="Open in its document" onClick={onClick}>
      {children} <span class="note clipped">{document}</span>
    </button>
  );
}
