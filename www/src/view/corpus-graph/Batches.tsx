import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { More } from "../parts/More";

const BATCH = 30;

interface Props<T> {
  class: string;
  items: T[];
  children: (item: T) => ComponentChildren;
}

/** A list that grows as it is scrolled. */
export function Batches<T>({ items, children, ...rest }: Props<T>) {
  const [shown, setShown] = useState(BATCH);
  return (
    <>
      <ul class={rest.class}>
        {items.slice(0, shown).map((item, index) => (
          <li key={index}>{children(item)}</li>
        ))}
      </ul>
      <More left={items.length - shown} onMore={() => setShown(shown + BATCH)} />
    </>
  );
}
