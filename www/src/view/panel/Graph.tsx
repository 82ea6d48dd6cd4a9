import { computed, signal } from "@preact/signals";
import { select } from "d3-selection";
import { zoom, zoomIdentity, type D3ZoomEvent } from "d3-zoom";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { shorten } from "../../format";
import { phraseOf } from "../../phrases";
import { filteredFacts, nameOf, sentenceOf } from "../../state/facts";
import { anchor, choosePair, pair, pickEntity, pointed, reveal } from "../../state/selection";
import { entityByKey } from "../../state/workspace";
import type { KeyedFact } from "../../work/doc";
import { Button } from "../parts/Button";
import { hueOf } from "../parts/Tag";
import { Filters, NoFacts } from "./Facts";
import {
  edgeBetween,
  layOut,
  neighbourhood,
  NODE_HEIGHT,
  withRoom,
  type Placed,
} from "./graph-layout";

/** A graph with more nodes than this cannot be read. */
const MAX_NODES = 32;
const MAX_NAMED_EDGES = 24;
const MAX_EDGE_NAME = 18;

const standing = computed(() =>
  filteredFacts.value.filter((it) => it.status !== "rejected" && it.head !== it.tail),
);

const phone = matchMedia("(max-width: 40rem)");
const isNarrow = signal(phone.matches);
phone.addEventListener("change", () => (isNarrow.value = phone.matches));

const pen = document.createElement("canvas").getContext("2d");

function labelOf(key: string): string {
  return shorten(nameOf(key), 24);
}

function measure(words: string, font: string): number {
  if (pen) pen.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  return Math.ceil(pen?.measureText(words).width ?? 0);
}

export function Graph() {
  const [facts, chosen] = [standing.value, pair.value];
  const ends = chosen ? [chosen.head, chosen.tail] : [];
  // A large graph moves on only when the chosen pair is out of it.
  const seeds = useRef(ends);
  if (!ends.every((key) => neighbourhood(facts, seeds.current, MAX_NODES).has(key)))
    seeds.current = ends;
  const keys = [...neighbourhood(facts, seeds.current, MAX_NODES)].sort();
  const edges = new Map<string, KeyedFact[]>();
  for (const fact of facts.filter(({ head, tail }) => keys.includes(head) && keys.includes(tail))) {
    const id = `${fact.head} ${fact.tail}`;
    edges.set(id, [...(edges.get(id) ?? []), fact]);
  }
  const places = useMemo(
    () =>
      layOut(
        new Map(keys.map((key) => [key, measure(labelOf(key), "600 13px") + 20])),
        [...edges.values()].flat(),
        isNarrow.value ? "upright" : "square",
      ),
    [[...edges.keys()].sort().join(), keys.map(labelOf).join(), isNarrow.value],
  );
  const total = new Set(facts.flatMap(({ head, tail }) => [head, tail])).size;
  const isChosen = ([fact]: KeyedFact[]) =>
    fact?.head === chosen?.head && fact?.tail === chosen?.tail;

  return (
    <>
      <Filters />
      {keys.length === 0 ? (
        <NoFacts />
      ) : (
        <Canvas
          places={places}
          note={
            total > keys.length ? `The ${keys.length} of ${total} entities nearest to the pair` : ""
          }
        >
          {[...edges].map(([id, between]) => (
            <Edge key={id} facts={between} places={places} isChosen={isChosen(between)} />
          ))}
          {[...places].map(([key, place]) => (
            <Node key={key} entity={key} place={place} isChosen={ends.includes(key)} />
          ))}
          <EdgeLabels
            edges={[...edges.values()].map((facts) => ({
              facts,
              places,
              isChosen: isChosen(facts),
            }))}
          />
        </Canvas>
      )}
    </>
  );
}

/** Pans and zooms, and fits each new layout. */
function Canvas({
  places,
  note,
  children,
}: {
  places: Map<string, Placed>;
  note: string;
  children: ComponentChildren;
}) {
  const svg = useRef<SVGSVGElement>(null);
  const moved = useRef<SVGGElement>(null);
  const behaviour = useMemo(
    () =>
      zoom<SVGSVGElement, unknown>()
        .scaleExtent([0.2, 4])
        .on("zoom", ({ transform }: D3ZoomEvent<SVGSVGElement, unknown>) =>
          moved.current?.setAttribute("transform", transform.toString()),
        ),
    [],
  );
  const scaleBy = (factor: number) => svg.current && behaviour.scaleBy(select(svg.current), factor);
  function fit(): void {
    if (!svg.current) return;
    const all = [...places.values()];
    const [left, right] = [
      Math.min(...all.map((it) => it.x - it.width / 2)),
      Math.max(...all.map((it) => it.x + it.width / 2)),
    ];
    const [top, bottom] = [
      Math.min(...all.map((it) => it.y)) - NODE_HEIGHT,
      Math.max(...all.map((it) => it.y)) + NODE_HEIGHT,
    ];
    const { width, height } = svg.current.getBoundingClientRect();
    const scale = Math.min(1.15, (width - 24) / (right - left), (height - 16) / (bottom - top));
    const centred = zoomIdentity
      .translate(width / 2, height / 2)
      .scale(scale)
      .translate(-(left + right) / 2, -(top + bottom) / 2);
    behaviour.transform(select(svg.current), centred);
  }
  useLayoutEffect(() => {
    if (!svg.current) return;
    select(svg.current).call(behaviour).on("dblclick.zoom", null);
    const observer = new ResizeObserver(fit);
    observer.observe(svg.current);
    return () => observer.disconnect();
  }, [places]);

  return (
    <div class="graph">
      <svg ref={svg} id="graph" role="group" aria-label="The facts as a graph">
        <defs>
          {["arrow", "arrow-chosen"].map((id) => (
            <marker
              key={id}
              id={id}
              viewBox="0 0 8 8"
              refX="7"
              refY="4"
              markerWidth="9"
              markerHeight="9"
              markerUnits="userSpaceOnUse"
              orient="auto"
            >
              <path d="M0 0.5 8 4 0 7.5z" />
            </marker>
          ))}
        </defs>
        <g ref={moved}>{children}</g>
      </svg>
      <div class="graph-tools">
        {note && <span class="note">{note}</span>}
        <Button icon="add" label="Zoom in" onClick={() => scaleBy(1.4)} />
        <Button icon="minus" label="Zoom out" onClick={() => scaleBy(1 / 1.4)} />
        <Button icon="fit" label="Fit" onClick={fit} />
      </div>
    </div>
  );
}

interface EdgeProps {
  /** The facts of one pair. */
  facts: KeyedFact[];
  places: Map<string, Placed>;
  isChosen: boolean;
}

function shapeOf({ facts: [fact], places }: EdgeProps) {
  const [from, to] = [places.get(fact?.head ?? ""), places.get(fact?.tail ?? "")];
  return fact && from && to && { fact, ...edgeBetween(from, to) };
}

function Edge(props: EdgeProps) {
  const shape = shapeOf(props);
  if (!shape) return null;
  const { fact, path } = shape;
  return (
    <g
      class="edge"
      data-chosen={props.isChosen}
      data-lit={[fact.head, fact.tail].includes(pointed.value ?? "")}
      onClick={() => choosePair(fact)}
    >
      <title>{props.facts.map(sentenceOf).join("\n")}</title>
      <path class="reach" d={path} />
      <path d={path} marker-end={props.isChosen ? "url(#arrow-chosen)" : "url(#arrow)"} />
    </g>
  );
}

/** Names the edges that there is room for: first the chosen one, then those of the entity in use. */
function EdgeLabels({ edges }: { edges: EdgeProps[] }) {
  const inUse = pointed.value ?? anchor.value;
  const isCrowded = edges.length > MAX_NAMED_EDGES;
  const labels = edges
    .toSorted((a, b) => Number(b.isChosen) - Number(a.isChosen))
    .flatMap((edge) => {
      const shape = shapeOf(edge);
      if (!shape) return [];
      const { head, tail, relation, label } = shape.fact;
      const isWanted = inUse === null ? !isCrowded : inUse === head || inUse === tail;
      if (!edge.isChosen && !isWanted) return [];
      const words = label.length > MAX_EDGE_NAME ? phraseOf(relation, label, nameOf(tail)) : label;
      const name =
        shorten(words, MAX_EDGE_NAME) + (edge.facts.length > 1 ? ` +${edge.facts.length - 1}` : "");
      return [{ ...shape, name, width: measure(name, "11px"), isChosen: edge.isChosen }];
    });
  return withRoom(labels, [...(edges[0]?.places.values() ?? [])]).map(
    ({ fact, name, x, y, isChosen }) => (
      <text
        key={`${fact.head} ${fact.tail}`}
        class="edge-label"
        x={x}
        y={y}
        data-chosen={isChosen}
        onClick={() => choosePair(fact)}
      >
        {name}
      </text>
    ),
  );
}

function Node({
  entity: key,
  place,
  isChosen,
}: {
  entity: string;
  place: Placed;
  isChosen: boolean;
}) {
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
