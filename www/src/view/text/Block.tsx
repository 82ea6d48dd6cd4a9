import type { ComponentChildren } from "preact";
import type { Span } from "../../json.generated";
import { heat, type Heatmap } from "../../heat";
import { nest, partition, type Nested } from "../../spans";
import { hueOf } from "../parts/Tag";

export interface Mention extends Span {
  entity: string;
  type: string;
}

export interface Marks {
  text: string;
  sentences: (Span & { index: number })[];
  mentions: Mention[];
  evidence: number[];
  heatmap: Heatmap | null;
}

/** Sentences hold mentions, and both hold words. */
export function renderBlock(block: Span, marks: Marks): ComponentChildren {
  const { text, heatmap } = marks;

  function words(range: Span): ComponentChildren {
    return partition(range, heatmap?.words ?? []).map(({ start, end, owner }) =>
      owner && heatmap ? (
        <span
          class="word"
          data-weight={owner.weight}
          style={{ "--heat": heat(heatmap, owner).toFixed(3) }}
        >
          {text.slice(start, end)}
        </span>
      ) : (
        text.slice(start, end)
      ),
    );
  }

  function mentions(range: Span, trees: Nested<Mention>[]): ComponentChildren {
    return partition(range, trees).map(({ owner: tree, ...piece }) => {
      if (!tree) return words(piece);
      const { entity, type, start, end } = tree.owner;
      return (
        <span
          class="mention"
          data-entity={entity}
          data-span={`${start} ${end}`}
          data-type={type}
          data-hue={hueOf(type)}
        >
          {mentions(tree, tree.children)}
        </span>
      );
    });
  }

  return partition(block, marks.sentences).map(({ owner, ...piece }) => (
    <span class={owner && marks.evidence.includes(owner.index) ? "evidence" : undefined}>
      {mentions(piece, nest(piece, marks.mentions))}
    </span>
  ));
}
