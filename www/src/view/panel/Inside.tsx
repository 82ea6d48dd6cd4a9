import type { Inside as Attention } from "../../engine/protocol";
import { percent, shorten } from "../../format";
import { heaviestWords, nodeName, wordWeights, type Viewpoint } from "../../inside";
import { inside, pickedNode, shownNode, viewpoint, withMentions } from "../../state/answers";
import { status } from "../../state/reading";
import { pair } from "../../state/selection";
import { Segments } from "../parts/Segments";
import { whyPairUnscored } from "../../state/unscored";
import { SubGraphs } from "./SubGraphs";

function lookFrom(change: Partial<Omit<Viewpoint, "node">>): void {
  viewpoint.value = { ...viewpoint.value, ...change };
}

/** The I-Decoder's two attentions, for the passage of the chosen pair. */
export function Inside() {
  const shown = inside.value;
  if (!shown) return <p class="plain-answer">{whyEmpty()}</p>;
  if (shown.layers === 0) return <p class="plain-answer">This model has no I-Decoder.</p>;
  const at = {
    ...viewpoint.value,
    node: shownNode.value,
    layer: Math.min(viewpoint.value.layer, shown.layers - 1),
  };
  const pickNode = (index: number) => (pickedNode.value = shown.nodes[index] ?? null);
  const layers = Array.from(
    { length: shown.layers },
    (_, layer) => [layer, `Layer ${layer + 1}`] as const,
  );
  return (
    <>
      <div class="filters">
        <select
          aria-label="Node"
          value={at.node}
          onChange={(event) => pickNode(event.currentTarget.selectedIndex)}
        >
          {shown.nodes.map((node, index) => (
            <option key={index} value={index}>
              {node.kind === "mention" ? `Mention: ${shorten(node.text, 40)}` : nodeName(node)}
            </option>
          ))}
        </select>
        <Segments
          label="Layer"
          options={layers}
          value={at.layer}
          onChange={(layer) => lookFrom({ layer })}
        />
      </div>
      <div class="scroller inside">
        <h2>C-MSA: the words that this node reads</h2>
        {shown.cMsa.length > 0 ? (
          <Heads attention={shown} at={at} />
        ) : (
          <p class="note">This model has no C-MSA.</p>
        )}
        <h2>SM-MSA: one sub-graph for each head</h2>
        <SubGraphs attention={shown} at={at} onNode={pickNode} />
      </div>
    </>
  );
}

function whyEmpty(): string {
  if (!pair.value) return "A pair needs two entities.";
  const waiting = status.value.kind === "busy" ? "Looking inside…" : "The model is not running.";
  return whyPairUnscored(pair.value) ?? waiting;
}

function Heads({ attention, at }: { attention: Attention; at: Viewpoint }) {
  const heads = [null, ...Array(attention.heads).keys()];
  return (
    <>
      <p class="note">Each head’s heaviest word. Choose a head to paint it on the text.</p>
      <div id="c-msa" class="heads" role="group" aria-label="C-MSA head">
        {heads.map((head) => {
          const words = wordWeights(attention, { ...at, head });
          const [top] = heaviestWords(words, withMentions.value);
          return (
            <button
              key={head}
              type="button"
              aria-pressed={head === at.head}
              onClick={() => lookFrom({ head })}
            >
              <span class="caption">{head === null ? "All heads" : `Head ${head + 1}`}</span>{" "}
              <span class="top-word">{top && shorten(top.text, 12)}</span>{" "}
              <span class="number note">{top && percent(top.weight)}</span>
            </button>
          );
        })}
      </div>
    </>
  );
}
