import { useEffect, useRef } from "preact/hooks";

/** Ends a long list, and asks for its next batch as it scrolls into view. */
export function More({ left, onMore }: { left: number; onMore: () => void }) {
  const ref = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting)) ref.current?.click();
    });
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, [left]);
  if (left <= 0) return null;
  return (
    <button ref={ref} type="button" class="more" onClick={onMore}>
      {left.toLocaleString("en")} more
    </button>
  );
}
