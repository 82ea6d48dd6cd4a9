/** Converts between DOM positions and offsets. Each block holds its slice and no other text. */

import type { Span } from "../../json.generated";

function offsetOf(node: Node, offset: number): number | null {
  const block = (node instanceof Element ? node : node.parentElement)?.closest<HTMLElement>(
    ".block",
  );
  if (!block) return null;
  const before = new Range();
  before.setStart(block, 0);
  before.setEnd(node, offset);
  return Number(block.dataset.start) + before.toString().length;
}

/** Returns the browser's selection, if it lies in the text. A click gives an empty one. */
export function selectedSpan(): Span | null {
  const selection = getSelection();
  if (!selection?.rangeCount) return null;
  const range = selection.getRangeAt(0);
  const start = offsetOf(range.startContainer, range.startOffset);
  const end = offsetOf(range.endContainer, range.endOffset);
  return start === null || end === null ? null : { start, end };
}

export function spanOf(element: Element): Span | null {
  const start = offsetOf(element, 0);
  return start === null ? null : { start, end: start + element.textContent.length };
}

/** With `isEnd`, an offset between two nodes belongs to the first. */
function placeOf(box: Element, offset: number, isEnd: boolean): [Node, number] | null {
  const blocks = [...box.querySelectorAll<HTMLElement>(".block")];
  const block = blocks.findLast((it) => Number(it.dataset.start) <= offset - Number(isEnd));
  if (!block) return null;
  let left = offset - Number(block.dataset.start);
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const length = node.nodeValue?.length ?? 0;
    if (left < length + Number(isEnd)) return [node, left];
    left -= length;
  }
  return null;
}

export function rangeOf(box: Element, { start, end }: Span): Range | null {
  const [from, to] = [placeOf(box, start, false), placeOf(box, end, true)];
  if (!from || !to) return null;
  const range = new Range();
  range.setStart(...from);
  range.setEnd(...to);
  return range;
}

/** Paints spans with a `::highlight` of the style sheet, which changes no node. */
export function highlight(name: string, box: Element, spans: Span[]): void {
  if (!("highlights" in CSS)) return;
  CSS.highlights.set(name, new Highlight(...spans.flatMap((span) => rangeOf(box, span) ?? [])));
}
