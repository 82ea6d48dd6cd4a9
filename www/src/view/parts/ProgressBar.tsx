/** With a total of zero, the bar is indeterminate. */
export function ProgressBar({
  label,
  done,
  total,
}: {
  label: string;
  done: number;
  total: number;
}) {
  // There are two elements, since one that has had a value cannot become indeterminate.
  if (total === 0) return <progress key="unknown" aria-label={label} />;
  return <progress key="known" aria-label={label} value={done / total} />;
}
