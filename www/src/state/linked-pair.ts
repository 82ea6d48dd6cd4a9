/** The pair that an opened link points to, whose entities the model may not have found yet. */

import { computed, signal } from "@preact/signals";
import type { LinkedPair } from "../link";
import { overlaps, sameSpan } from "../spans";
import { currentKey, entities } from "./workspace";

/** The last link's pair, with the key of the document that it opened. A reload keeps it. */
export const openedLink = signal<{ key: string | null; pair: LinkedPair } | null>(null);

/** That pair by its entities' keys, while its document is open. */
export const linkedPair = computed(() => {
  if (openedLink.value?.key !== currentKey.value) return null;
  const { pair } = openedLink.value;
  const [head, tail] = [pair.head, pair.tail].map((span) => {
    const having = (test: typeof sameSpan) =>
      entities.value.find(({ mentions }) => mentions.some((mention) => test(mention, span)));
    return (having(sameSpan) ?? having(overlaps))?.key;
  });
  return head && tail ? { head, tail, relation: pair.relation } : null;
});
