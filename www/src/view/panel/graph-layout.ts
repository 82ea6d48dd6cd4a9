import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import type { SimulationNodeDatum } from "d3-force";
import type { Triple } from "../../work/doc";

export const NODE_HEIGHT = 26;

export interface Placed {
  x: number;
  y: number;
  width: number;
}

/** Up to `limit` entities of `facts`: first those that the fewest facts part from `seeds`. */
export function neighbourhood(facts: Triple[], seeds: string[], limit: number): Set<string> {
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

type Node = SimulationNodeDatum & Placed & { key: string };
type Link = Record<"source" | "target", Node>;

/** A force layout often settles in a tangle, so a small graph gets several starts. */
const NODES_IN_ALL_STARTS = 140;
const TICKS = 90;

/** The pull to the middle along each axis. A phone has height to spare, and no width. */
const PULLS = { square: { x: 0.11, y: 0.11 }, upright: { x: 0.5, y: 0.11 } };
type Shape = keyof typeof PULLS;

/** The same graph always gets the same layout. */
export function layOut(
  widths: Map<string, number>,
  facts: Triple[],
  shape: Shape,
): Map<string, Placed> {
  const tries = Array.from({ length: Math.ceil(NODES_IN_ALL_STARTS / Math.max(widths.size, 10)) });
  const [best] = tries
    .map((_, start) => simulate(widths, facts, shape, start))
    .sort((a, b) => a.tangles - b.tangles);
  return new Map(best?.nodes.map((node) => [node.key, node]));
}

function simulate(widths: Map<string, number>, facts: Triple[], shape: Shape, start: number) {
  const nodes = [...widths].map(([key, width], index): Node => {
    const angle = index * (2.4 + start * 0.7);
    return {
      key,
      width,
      x: 40 * Math.cos(angle) * Math.sqrt(index),
      y: 40 * Math.sin(angle) * Math.sqrt(index),
    };
  });
  const byKey = new Map(nodes.map((node) => [node.key, node]));
  const pairs = new Map(facts.map(({ head, tail }) => [[head, tail].sort().join(), [head, tail]]));
  const links = [...pairs.values()].flatMap((ends): Link[] => {
    const [source, target] = ends.map((key) => byKey.get(key));
    return source && target ? [{ source, target }] : [];
  });
  forceSimulation(nodes)
    .stop()
    .alphaDecay(0.04)
    .force("link", forceLink<Node, Link>(links).distance(105))
    .force("charge", forceManyBody().strength(-650))
    .force("x", forceX().strength(PULLS[shape].x))
    .force("y", forceY().strength(PULLS[shape].y))
    .tick(TICKS)
    // Only now, since nodes that collide cannot pass each other.
    .force(
      "collide",
      forceCollide<Node>(({ width }) => width / 2 + 2),
    )
    .tick(TICKS / 3);
  return { nodes, tangles: tanglesIn(nodes, links) };
}

/** Edges that cross each other, or run under a node. */
function tanglesIn(nodes: Node[], links: Link[]): number {
  const side = (a: Placed, b: Placed, c: Placed) =>
    (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
  const crosses = (a: Placed, b: Placed, c: Placed, d: Placed) =>
    side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0;
  const edgeOf = (node: Node, way: number) => ({ ...node, x: node.x + (way * node.width) / 2 });
  let tangles = 0;
  for (const { source, target } of links) {
    const others = nodes.filter((node) => node !== source && node !== target);
    tangles += links.filter((other) => crosses(source, target, other.source, other.target)).length;
    tangles +=
      3 * others.filter((it) => crosses(source, target, edgeOf(it, -1), edgeOf(it, 1))).length;
  }
  return tangles;
}

type Point = Record<"x" | "y", number>;

/**
 * Puts each label on the first of its spots that covers no node and no label before it. One with no
 * such spot is dropped, unless it is the first.
 */
export function withRoom<T extends { width: number; spots: Point[] }>(
  labels: T[],
  nodes: Placed[],
): (T & Point)[] {
  const clash = (a: Placed, b: Placed, height: number) =>
    Math.abs(a.x - b.x) < (a.width + b.width) / 2 + 2 && Math.abs(a.y - b.y) < height;
  const kept: (T & Point)[] = [];
  const isFree = (label: Placed) =>
    !nodes.some((node) => clash(label, node, NODE_HEIGHT / 2 + 6)) &&
    !kept.some((other) => clash(label, other, 13));
  for (const [index, label] of labels.entries()) {
    const tries = label.spots.map((spot) => ({ ...label, ...spot }));
    const placed = tries.find(isFree) ?? (index === 0 ? tries[0] : undefined);
    if (placed) kept.push(placed);
  }
  return kept;
}

/** Where a label may go, as shares of its edge, from best to worst. */
const SPOTS = [0.5, 0.35, 0.65, 0.2, 0.8];

/** A slight curve between two nodes' edges, so that a pair and its reverse stay apart. */
export function edgeBetween(from: Placed, to: Placed): { path: string; spots: Point[] } {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const bend = { x: from.x + dx / 2 - dy * 0.1, y: from.y + dy / 2 + dx * 0.1 };
  const rim = ({ x, y, width }: Placed) => {
    const [across, down] = [bend.x - x, bend.y - y];
    const share = Math.min(
      1,
      (width / 2 + 2) / Math.abs(across),
      (NODE_HEIGHT / 2 + 2) / Math.abs(down),
    );
    return { x: x + across * share, y: y + down * share };
  };
  const [start, end] = [rim(from), rim(to)];
  const along = (axis: keyof Point, t: number) =>
    (1 - t) ** 2 * start[axis] + 2 * t * (1 - t) * bend[axis] + t ** 2 * end[axis];
  return {
    path: `M${start.x} ${start.y}Q${bend.x} ${bend.y} ${end.x} ${end.y}`,
    spots: SPOTS.map((t) => ({ x: along("x", t), y: along("y", t) })),
  };
}
