import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Inside } from "../../engine/protocol";
import { count, percent, shorten } from "../../format";
import { nodeName, nodeWeights, type Viewpoint } from "../../inside";

interface Props {
  attention: Inside;
  at: Viewpoint;
  onNode: (node: number) => void;
}

const ROW = 24;
/** Fainter lines than this would only grey the picture. */
const FAINTEST = 0.03;

/** The six masks with the attention within them (Figure 3), and one head at work (Figure 4). */
export function SubGraphs({ attention, at, onNode }: Props) {
  const [head, setHead] = useState(0);
  return (
    <>
      <p class="note">
        Rows attend to columns: mentions, then sentences, then the document. Grey is what the mask
        allows, and amber the attention.
      </p>
      <div id="sm-msa" class="sub-graphs" role="group" aria-label="SM-MSA head">
        {attention.graphs.map(({ name, edges }, index) => (
          <button
            key={name}
            type="button"
            aria-pressed={index === head}
            onClick={() => setHead(index)}
          >
            <Mask attention={attention} layer={at.layer} head={index} />
            <b>{name}</b> <span class="note">{count(edges.length, "edge")}</span>
          </button>
        ))}
      </div>
      <Flow attention={attention} at={{ ...at, head }} onNode={onNode} />
    </>
  );
}

function weightsOf(attention: Inside, layer: number, head: number | null): number[][] {
  return attention.nodes.map((_, node) => nodeWeights(attention, { node, layer, head }));
}

/** Draws a pixel for each pair of nodes. Each row is scaled to its own largest weight. */
function Mask({ attention, layer, head }: { attention: Inside; layer: number; head: number }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = attention.nodes.length;
  useLayoutEffect(() => {
    const pen = canvas.current?.getContext("2d");
    if (!pen) return;
    pen.clearRect(0, 0, size, size);
    pen.fillStyle = "rgb(128 134 148 / 0.35)";
    for (const [a, b] of attention.graphs[head]?.edges ?? []) {
      pen.fillRect(a, b, 1, 1);
      pen.fillRect(b, a, 1, 1);
    }
    for (const [row, weights] of weightsOf(attention, layer, head).entries()) {
      pen.fillStyle = "rgb(128 134 148 / 0.35)";
      pen.fillRect(row, row, 1, 1);
      const most = Math.max(...weights);
      for (const [column, weight] of weights.entries()) {
        pen.fillStyle = `rgb(240 150 20 / ${(weight / most).toFixed(3)})`;
        pen.fillRect(column, row, 1, 1);
      }
    }
  }, [attention, layer, head]);
  return <canvas ref={canvas} width={size} height={size} aria-hidden="true" />;
}

/** Draws lines from each node on the left to those on the right that it attends to. */
function Flow({ attention, at, onNode }: Props) {
  const weights = useMemo(
    () => weightsOf(attention, at.layer, at.head),
    [attention, at.layer, at.head],
  );
  const own = weights[at.node] ?? [];
  const line = (from: number, to: number, opacity: number) => (
    <line
      key={`${from} ${to}`}
      x1="0"
      x2="100"
      y1={(from + 0.5) * ROW}
      y2={(to + 0.5) * ROW}
      opacity={opacity}
    />
  );
  const others = useMemo(
    () => (
      <g>
        {weights.map((row, from) =>
          row.map((weight, to) => weight > FAINTEST && line(from, to, weight)),
        )}
      </g>
    ),
    [weights],
  );
  const most = Math.max(...own);
  return (
    <div id="flow" class="flow" style={{ "--row": `${ROW}px` }}>
      <div>
        {attention.nodes.map((node, index) => (
          <button
            key={index}
            type="button"
            tabIndex={-1}
            data-kind={node.kind}
            aria-pressed={index === at.node}
            onClick={() => onNode(index)}
          >
            {shorten(nodeName(node), 24)}
          </button>
        ))}
      </div>
      <svg
        viewBox={`0 0 100 ${own.length * ROW}`}
        height={own.length * ROW}
        preserveAspectRatio="none"
        aria-hidden="true"
      >
        {others}
        <g class="own">{own.map((weight, to) => weight > 0 && line(at.node, to, weight / most))}</g>
      </svg>
      <ol>
        {attention.nodes.map((node, index) => (
          <li
            key={index}
            data-kind={node.kind}
            data-weight={own[index]}
            style={{ "--heat": ((own[index] ?? 0) / most).toFixed(3) }}
          >
            <span>{nodeName(node)}</span>{" "}
            <span class="number">{(own[index] ?? 0) > 0.001 && percent(own[index] ?? 0)}</span>
          </li>
        ))}
      </ol>
    </div>
  );
}
