export function count(n: number, one: string, many = `${one}s`): string {
  return `${n === 0 ? "no" : n.toLocaleString("en")} ${n === 1 ? one : many}`;
}

/** To significant digits, since weights span several orders of magnitude. */
export function percent(share: number, digits = 2): string {
  return share.toLocaleString("en", { style: "percent", maximumSignificantDigits: digits });
}
