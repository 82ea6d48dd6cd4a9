export function count(n: number, one: string, many = `${one}s`): string {
  return `${n === 0 ? "no" : n.toLocaleString("en")} ${n === 1 ? one : many}`;
}

/** Rounds to significant digits, since weights span several orders of magnitude. */
export function percent(share: number, digits = 2): string {
  return `${(share * 100).toPrecision(digits).replace(/^.*e.*$/, share < 0.5 ? "0" : "100")}%`;
}

export function wholePercent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export function shorten(text: string, length: number): string {
  const points = Array.from(text.slice(0, 2 * length + 2).replace(/\s+/g, " "));
  return points.length > length ? `${points.slice(0, length - 1).join("")}…` : points.join("");
}
