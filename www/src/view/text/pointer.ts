/** Handles selection in the text with a mouse or a finger. */

import { batch } from "@preact/signals";
import { useEffect, useLayoutEffect } from "preact/hooks";
import type { Span } from "../../json.generated";
import { sameSpan } from "../../spans";
import {
  anchor,
  cursor,
  dropSelection,
  isMentionPicked,
  masking,
  pickEntity,
  placeCursor,
  toggleMask,
} from "../../state/selection";
import { isWorkbenchOpen } from "../../state/workbench";
import { currentKey, text } from "../../state/workspace";
import { snap } from "../../words";
import { selectedSpan, spanOf } from "./offsets";

function selectWords(span: Span | null): void {
  batch(() => {
    anchor.value = null;
    placeCursor(span);
  });
}

/**
 * A click also ends a drag, which with Alt selects letters and not whole words. A double click in a
 * mention selects all of the mention, and not the one word that the browser selects.
 */
export function onTextClick({ target, altKey, detail: clicks }: MouseEvent): void {
  if (!(target instanceof Element)) return;
  const selected = selectedSpan();
  const dragged =
    selected && selected.start < selected.end ? snap(text.value, selected, altKey) : null;
  const word = target.closest(".word");
  const caret = selected && { start: selected.start - 1, end: selected.start + 1 };
  const nearCaret =
    caret && (snap(text.value, { ...caret, start: selected.start }) ?? snap(text.value, caret));
  const clicked = word ? spanOf(word) : target.matches("#text, .block") ? null : nearCaret;
  const mention = target.closest<HTMLElement>(".mention")?.dataset;

  if (masking.value) {
    const span = dragged ?? clicked;
    if (span) toggleMask(span);
    getSelection()?.removeAllRanges();
  } else if (mention?.entity && (!dragged || clicks === 2)) {
    const [start = 0, end = 0] = mention.span?.split(" ").map(Number) ?? [];
    placeCursor(isWorkbenchOpen.value ? { start, end, entity: mention.entity } : null);
    // The first click of a double click has picked the entity already.
    if (clicks !== 2) pickEntity(mention.entity);
  } else if (dragged) {
    selectWords(dragged);
  } else if (clicked) {
    selectWords(clicked);
  } else {
    dropSelection();
  }
}

/** Keeps the browser's selection and the cursor in step. */
export function useBrowserSelection(): void {
  // A long press, and a drag of its handles, end in no click.
  useEffect(() => {
    const follow = () => {
      const selected = matchMedia("(pointer: coarse)").matches ? selectedSpan() : null;
      if (selected && selected.start < selected.end) selectWords(snap(text.value, selected));
    };
    document.addEventListener("selectionchange", follow);
    return () => document.removeEventListener("selectionchange", follow);
  }, []);

  // The browser's selection stays, for copying, only until the cursor moves on.
  const at = cursor.value;
  useLayoutEffect(() => {
    const selected = selectedSpan();
    if (!selected || selected.start === selected.end) return;
    const isCursor = [false, true].some((exact) => {
      const span = snap(text.value, selected, exact);
      return span && at && !isMentionPicked.value && sameSpan(span, at);
    });
    if (!isCursor) getSelection()?.removeAllRanges();
  }, [at, currentKey.value]);
}
