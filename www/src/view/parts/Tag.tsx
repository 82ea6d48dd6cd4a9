import { entityTypes } from "../../state/labels";

const HUES = 8;
const FIXED = ["PER", "ORG", "LOC", "TIME", "NUM", "MISC"];

/** Returns one of the style sheet's colours. The type's name is always written beside it. */
export function hueOf(type: string): number {
  if (FIXED.includes(type)) return FIXED.indexOf(type);
  const others = entityTypes.peek().filter((it) => !FIXED.includes(it));
  return (FIXED.length + Math.max(0, others.indexOf(type))) % HUES;
}

export function Tag({ type }: { type: string }) {
  return (
    <span class="tag" data-hue={hueOf(type)}>
      {type}
    </span>
  );
}
