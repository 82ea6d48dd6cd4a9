/** With a total of zero it only shows that work goes on. */
export function ProgressBar({
  label,
  done,
  total,
}: {
  label: string;
  done: number;
  total: number;
}) {
  // Two elements, since one that has had a value keeps it.
  if (total === 0) return <progress key="unknown" aria-label={label} />;
  return <progress key="known" aria-label={label} value={done / total} />;
}
