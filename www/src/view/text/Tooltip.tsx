import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { percent, shorten } from "../../format";
import { heatmap } from "../../state/answers";

const MARGIN = 8;

/** A word's exact weight, under the pointer. The selection bar gives it for keys and touch. */
export function Tooltip() {
  const [word, setWord] = useState<HTMLElement | null>(null);
  const tip = useRef<HTMLDivElement>(null);

  useEffect(() => {
    const listening = new AbortController();
    const options = { signal: listening.signal, capture: true, passive: true };
    const onOver = ({ target, pointerType }: PointerEvent) => {
      const isWord = target instanceof HTMLElement && target.matches("#text .word");
      setWord(isWord && pointerType !== "touch" ? target : null);
    };
    document.addEventListener("pointerover", onOver, options);
    for (const type of ["scroll", "keydown"])
      document.addEventListener(type, () => setWord(null), options);
    return () => listening.abort();
  }, []);
  useLayoutEffect(() => setWord(null), [heatmap.value]);
  useLayoutEffect(() => {
    if (!word || !tip.current) return;
    const [place, { style, offsetWidth, offsetHeight }] = [
      word.getBoundingClientRect(),
      tip.current,
    ];
    const furthest = document.documentElement.clientWidth - offsetWidth - MARGIN;
    const centred = place.left + (place.width - offsetWidth) / 2;
    style.left = `${Math.max(MARGIN, Math.min(centred, furthest))}px`;
    style.top = `${place.top - offsetHeight - MARGIN}px`;
  }, [word]);

  if (!word) return null;
  return (
    <div ref={tip} class="tooltip number" role="tooltip">
      {percent(Number(word.dataset.weight), 3)} of the attention is on “
      {shorten(word.textContent, 20)}”
    </div>
  );
}
