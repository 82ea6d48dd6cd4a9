import { computed } from "@preact/signals";
import { useMemo, useRef } from "preact/hooks";
import { shorten } from "../../format";
import { phraseOf } from "../../phrases";
import { filteredFacts, nameOf, sentenceOf } from "../../state/facts";
import { anchor, choosePair, pair, pickEntity, pointed, reveal } from "../../state/selection";
import { isWorkbenchOpen } from "../../state/workbench";
import { entityByKey } from "../../state/workspace";
import { pairKey, type EntityPair, type KeyedFact } from "../../work/doc";
import { isDoubtful } from "../../work/facts";
import { hueOf } from "../parts/Tag";
import { Excerpt } from "./Excerpt";
import { Filters } from "./Filters";
import { GraphCanvas } from "./GraphCanvas";
import { labelSize, layOut, LINE_HEIGHT, neighbourhood, NODE_HEIGHT } from "./graph-layout";
import { nodeSize, type Box } from "./graph-layout";
import { NoFacts } from "./NoFacts";

/** A graph with more nodes than this cannot be read. */
const MAX_NODES = 24;
const MAX_NAME_LENGTH = 24;

/** An edge holds all the facts from one entity to another. */
interface Edge extends EntityPair {
  facts: KeyedFact[];
}

const standing = computed(() =>
  filteredFacts.value.filter((it) => it.status !== "rejected" && it.head !== it.tail),
);

function labelOf(key: string): string {
  return shorten(nameOf(key), MAX_NAME_LENGTH);
}

function edgeLabelOf({ relation, label, tail }: KeyedFact): string {
  return shorten(phraseOf(relation, label, nameOf(tail)), 2 * MAX_NAME_LENGTH);
}

function edgesAmong(keys: string[], facts: KeyedFact[]): Edge[] {
  const edges = new Map<string, Edge>();
  for (const fact of facts.filter(({ head, tail }) => keys.includes(head) && keys.includes(tail))) {
    const others = edges.get(pairKey(fact))?.facts ?? [];
    edges.set(pairKey(fact), { head: fact.head, tail: fact.tail, facts: [...others, fact] });
  }
  return [...edges.values()];
}

export function Graph() {
  return (
    <>
      {isWorkbenchOpen.value && <Filters />}
      {standing.value.length > 0 ? <Drawing facts={standing.value} /> : <NoFacts />}
      {standing.value.length > 0 && <Excerpt />}
    </>
  );
}

function Drawing({ facts }: { facts: KeyedFact[] }) {
  const chosen = pair.value;
  const ends = chosen ? [chosen.head, chosen.tail] : [];
  // A large graph is centred anew only when the chosen pair is not drawn in it.
  const seeds = useRef(ends);
  const reached = neighbourhood(facts, seeds.current, MAX_NODES);
  if (!ends.every((key) => reached.has(key))) seeds.current = ends;
  const keys = [...neighbourhood(facts, seeds.current, MAX_NODES)];
  const edges = edgesAmong(keys, facts);

  const nodeSizes = keys.map((key) => [key, nodeSize(labelOf(key))] as const);
  const edgeSizes = edges.map(({ head, tail, facts }) => ({
    head,
    tail,
    ...labelSize(facts.map(edgeLabelOf)),
  }));
  const layout = useMemo(
    () => layOut(new Map(nodeSizes), edgeSizes),
    [JSON.stringify([nodeSizes, edgeSizes])],
  );

  const total = new Set(facts.flatMap(({ head, tail }) => [head, tail])).size;
  const notes = [
    total > keys.length && `The ${keys.length} of ${total} entities nearest to the chosen fact.`,
    edges.some((edge) => edge.facts.every(isDoubtful)) && "Dashed lines are doubtful.",
  ];
  const chosenKey = chosen ? pairKey(chosen) : "";
  const placed = layout.edges.flatMap((shape, index) => {
    const edge = edges[index];
    return edge ? [{ ...edge, ...shape, isChosen: pairKey(edge) === chosenKey }] : [];
  });
  return (
    <GraphCanvas
      width={layout.width}
      height={layout.height}
      note={notes.filter(Boolean).join(" ")}
      chosenKey={chosenKey}
    >
      {placed.map((edge) => (
        <EdgeLine key={pairKey(edge)} {...edge} />
      ))}
      {placed.map((edge) => (
        <EdgeLabel key={`label ${pairKey(edge)}`} {...edge} />
      ))}
      {[...layout.nodes].map(([key, place]) => (
        <Node key={key} entity={key} place={place} isChosen={ends.includes(key)} />
      ))}
    </GraphCanvas>
  );
}

interface PlacedEdge extends Edge {
  path: string;
  label: Box;
  isChosen: boolean;
}

function EdgeLine({ head, tail, facts, path, isChosen }: PlacedEdge) {
  return (
    <g
      class="edge"
      data-chosen={isChosen}
      data-doubtful={facts.every(isDoubtful)}
      data-lit={[head, tail].includes(pointed.value ?? "")}
      onClick={() => choosePair(facts[0] ?? { head, tail })}
    >
      <title>{facts.map(sentenceOf).join("\n")}</title>
      <path class="hit-area" d={path} />
      <path d={path} marker-end={isChosen ? "url(#arrow-chosen)" : "url(#arrow)"} />
    </g>
  );
}

/** Names each of an edge's facts, one to a line. */
function EdgeLabel({ facts, label: { x, y, width, height }, isChosen }: PlacedEdge) {
  return (
    <g class="edge-label" transform={`translate(${x} ${y - height / 2})`} data-chosen={isChosen}>
      <rect x={-width / 2} width={width} height={height} />
      {facts.map((fact, line) => (
        <text
          key={fact.relation}
          y={(line + 0.5) * LINE_HEIGHT}
          data-doubtful={isDoubtful(fact)}
          onClick={() => choosePair(fact)}
        >
          {edgeLabelOf(fact)}
        </text>
      ))}
    </g>
  );
}

function Node({ entity: key, place, isChosen }: { entity: string; place: Box; isChosen: boolean }) {
  const entity = entityByKey.value.get(key);
  if (!entity) return null;
  const pick = () => {
    reveal.value = entity.mentions[0] ?? null;
    pickEntity(key);
    if (anchor.value === null) reveal.value = "pair";
  };
  return (
    <g
      class="node"
      transform={`translate(${place.x} ${place.y})`}
      role="button"
      tabindex={0}
      aria-label={`${entity.name}, ${entity.type}`}
      data-hue={hueOf(entity.type)}
      data-chosen={isChosen}
      data-anchor={anchor.value === key}
      onClick={pick}
      onKeyDown={(event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        pick();
      }}
      onPointerEnter={() => (pointed.value = key)}
      onPointerLeave={() => (pointed.value = null)}
    >
      <title>{`${entity.name}, ${entity.type}`}</title>
      <rect
        x={-place.width / 2}
        y={-NODE_HEIGHT / 2}
        width={place.width}
        height={NODE_HEIGHT}
        rx={NODE_HEIGHT / 2}
      />
      <text>{labelOf(key)}</text>
    </g>
  );
}
