import { useMemo } from "preact/hooks";
import { shorten } from "../../format";
import type { CorpusEdge } from "../../json.generated";
import { phraseOf } from "../../phrases";
import { openSource, visit } from "../../state/corpus-graph";
import {
  clearestFirst,
  otherEnd,
  type CorpusGraph,
  type IndexedNode,
} from "../../work/corpus-graph";
import { pairKey } from "../../work/doc";
import { isDoubtful } from "../../work/facts";
import { GraphCanvas } from "../panel/GraphCanvas";
import { labelSize, layOut, LINE_HEIGHT, nodeSize } from "../panel/graph-layout";
import { hueOf } from "../parts/Tag";

/** The drawing has this many of the node's edges. The list below it has all. */
const MAX_EDGES = 10;
const MAX_NAME_LENGTH = 22;

/** Draws a node with its best-supported edges. The list repeats all of it for the keyboard. */
export function Neighbours({ graph, node }: { graph: CorpusGraph; node: IndexedNode }) {
  const nameOf = (id: string) => graph.byId.get(id)?.name ?? "";
  const phrase = ({ relation, label, tail }: CorpusEdge) =>
    shorten(phraseOf(relation, label, nameOf(tail)), 2 * MAX_NAME_LENGTH);
  const sourceOf = (edge?: CorpusEdge) => edge && clearestFirst(graph, edge)[0];
  const { bundles, layout, drawn } = useMemo(() => {
    const drawn = node.edges.filter(({ head, tail }) => head !== tail).slice(0, MAX_EDGES);
    const pairs = new Map(drawn.map(({ head, tail }) => [pairKey({ head, tail }), { head, tail }]));
    const bundles = [...pairs].map(([key, pair]) => {
      const edges = drawn.filter((edge) => pairKey(edge) === key);
      return { ...pair, edges, ...labelSize(edges.map(phrase)) };
    });
    const ids = [node.node, ...drawn.flatMap((edge) => otherEnd(graph, node, edge)?.node ?? [])];
    const sizes = ids.map((id) => [id, nodeSize(shorten(nameOf(id), MAX_NAME_LENGTH))] as const);
    return { bundles, drawn, layout: layOut(new Map(sizes), bundles) };
  }, [node]);
  if (drawn.length === 0) return null;

  const placed = layout.edges.map((shape, at) => ({ ...shape, edges: bundles[at]?.edges ?? [] }));
  const some = `The ${drawn.length} best-supported of ${node.edges.length} facts. `;
  return (
    <div class="neighbours">
      <GraphCanvas
        id="neighbours"
        width={layout.width}
        height={layout.height}
        note={`${drawn.length < node.edges.length ? some : ""}An edge leads to its sentence.`}
        chosenKey={node.node}
        centre=".node[data-chosen=true]"
      >
        {placed.map(({ path, edges }, at) => (
          <g
            key={at}
            class="edge"
            data-doubtful={edges.every(isDoubtful)}
            onClick={() => openSource(sourceOf(edges[0]))}
          >
            <path class="hit-area" d={path} />
            <path d={path} marker-end="url(#arrow)" />
          </g>
        ))}
        {placed.map(({ label: { x, y, width, height }, edges }, at) => (
          <g key={`label ${at}`} class="edge-label" transform={`translate(${x} ${y - height / 2})`}>
            <rect x={-width / 2} width={width} height={height} />
            {edges.map((edge, line) => (
              <text
                key={line}
                y={(line + 0.5) * LINE_HEIGHT}
                data-doubtful={isDoubtful(edge)}
                onClick={() => openSource(sourceOf(edge))}
              >
                <title>{sourceOf(edge)?.text}</title>
                {phrase(edge)}
              </text>
            ))}
          </g>
        ))}
        {[...layout.nodes].map(([id, { x, y, width, height }]) => {
          const it = graph.byId.get(id) ?? node;
          const isValue = it.value !== undefined;
          return (
            <g
              key={id}
              class="node"
              transform={`translate(${x} ${y})`}
              data-hue={hueOf(it.type)}
              data-chosen={it === node}
              data-value={isValue}
              onClick={isValue || it === node ? undefined : () => visit(it, { fromHere: true })}
            >
              <title>{`${it.name}, ${it.type}`}</title>
              <rect
                x={-width / 2}
                y={-height / 2}
                width={width}
                height={height}
                rx={isValue ? 4 : height / 2}
              />
              <text>{shorten(it.name, MAX_NAME_LENGTH)}</text>
            </g>
          );
        })}
      </GraphCanvas>
    </div>
  );
}
