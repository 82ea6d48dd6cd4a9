/** Chooses which entities the graph shows, and places them. */

import dagre from "@dagrejs/dagre";
import type { EntityPair } from "../../work/doc";

export interface Size {
  width: number;
  height: number;
}

export interface Point {
  x: number;
  y: number;
}

/** A rectangle, by its centre and its size. */
export type Box = Point & Size;

export interface Layout extends Size {
  nodes: Map<string, Box>;
  /** Each edge's SVG path and the box of its label, in the order that the edges were given in. */
  edges: { path: string; label: Box }[];
}

const MARGIN = 12;
export const NODE_HEIGHT = 26;
export const LINE_HEIGHT = 15;

const context = document.createElement("canvas").getContext("2d");

function textWidth(words: string, font: string): number {
  if (context) context.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  return Math.ceil(context?.measureText(words).width ?? 0);
}

export function nodeSize(name: string): Size {
  return { width: textWidth(name, "600 13px") + 20, height: NODE_HEIGHT };
}

export function labelSize(lines: string[]): Size {
  const width = Math.max(...lines.map((line) => textWidth(line, "12px"))) + 6;
  return { width, height: lines.length * LINE_HEIGHT };
}

/** Returns up to `limit` entities of `facts`, by a breadth-first search from `seeds`. */
export function neighbourhood(facts: EntityPair[], seeds: string[], limit: number): Set<string> {
  const neighbours = new Map<string, Set<string>>();
  for (const { head, tail } of facts) {
    neighbours.set(head, (neighbours.get(head) ?? new Set<string>()).add(tail));
    neighbours.set(tail, (neighbours.get(tail) ?? new Set<string>()).add(head));
  }
  if (neighbours.size <= limit) return new Set(neighbours.keys());
  const [first = ""] = neighbours.keys();
  const known = seeds.filter((key) => neighbours.has(key));
  const reached = new Set(known.length > 0 ? known : [first]);
  // A set's iterator also visits what is added on the way.
  for (const key of reached) {
    for (const next of neighbours.get(key) ?? []) if (reached.size < limit) reached.add(next);
  }
  return reached;
}

/**
 * Places the nodes in layers from left to right, so that a fact reads as a sentence. Every edge's
 * label gets room of its own. An edge's size is that of its label.
 */
export function layOut(nodes: Map<string, Size>, edges: (EntityPair & Size)[]): Layout {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({
    rankdir: "LR",
    ranksep: 32,
    nodesep: 8,
    edgesep: 8,
    marginx: MARGIN,
    marginy: MARGIN,
  });
  for (const [key, size] of nodes) graph.setNode(key, { ...size });
  for (const { head, tail, width, height } of edges) {
    graph.setEdge(head, tail, { width, height, labelpos: "c" });
  }
  dagre.layout(graph);

  const { width, height } = graph.graph() as Size;
  const nodeBox = (key: string) => graph.node(key) as Box;
  return {
    width,
    height,
    nodes: new Map([...nodes.keys()].map((key) => [key, nodeBox(key)])),
    edges: edges.map(({ head, tail }) => {
      const label = graph.edge(head, tail) as Box & { points: Point[] };
      return { label, path: pathThrough(nodeBox(head), label.points, label, nodeBox(tail)) };
    }),
  };
}

/** Draws a curve from one node's side to the other's, which runs level behind its label. */
function pathThrough(from: Box, route: Point[], label: Box, to: Box): string {
  const direction = Math.sign(to.x - from.x);
  const side = ({ x, y, width }: Box, sign: number) => ({ x: x + (sign * width) / 2, y });
  const [start, end] = [side(from, direction), side(to, -direction)];
  const bends = route
    .slice(1, -1)
    .flatMap((point) =>
      point.x === label.x ? [side(label, -direction), side(label, direction)] : [point],
    );
  const points = [start, ...bends, end];
  const curves = points.slice(1).map(({ x, y }, index) => {
    const previous = points[index] ?? start;
    const middle = (previous.x + x) / 2;
    return `C${middle} ${previous.y} ${middle} ${y} ${x} ${y}`;
  });
  return `M${start.x} ${start.y}${curves.join("")}`;
}
