const MARGIN = 24;

/**
 * Scrolls `box` as little as shows `place` clear of sticky headings. Unlike `scrollIntoView`, it
 * leaves the page where it is.
 */
export function bringIntoView(box: Element, place: DOMRect, headings: number): void {
  const frame = box.getBoundingClientRect();
  const shift = (start: "top" | "left", end: "bottom" | "right") =>
    Math.min(0, place[start] - frame[start] - headings) +
    Math.max(0, place[end] - frame[end] + MARGIN);
  box.scrollBy(shift("left", "right"), shift("top", "bottom"));
}
