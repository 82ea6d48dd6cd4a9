import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import type { SimulationNodeDatum } from "d3-force";
import type { Triple } from "../../work/sheet";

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

/** The same graph always gets the same layout. */
export function layOut(widths: Map<string, number>, facts: Triple[]): Map<string, Placed> {
  type Node = SimulationNodeDatum & { key: string; width: number };
  const nodes: Node[] = [...widths].map(([key, width]) => ({ key, width }));
  const pairs = new Map(
    facts.map(({ head, tail }) => [[head, tail].sort().join(), { source: head, target: tail }]),
  );
  forceSimulation(nodes)
    .force(
      "link",
      forceLink<Node, { source: string; target: string }>([...pairs.values()])
        .id(({ key }) => key)
        .distance(120),
    )
    .force("charge", forceManyBody().strength(-420))
    .force("collide", forceCollide<Node>(({ width }) => width / 2 + 8).iterations(2))
    .force("x", forceX().strength(0.09))
    .force("y", forceY().strength(0.09))
    .stop()
    .tick(300);
  return new Map(nodes.map(({ key, width, x = 0, y = 0 }) => [key, { x, y, width }]));
}

/** A slight curve between two nodes' edges, so that a pair and its reverse stay apart. */
export function edgeBetween(from: Placed, to: Placed): { path: string; x: number; y: number } {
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
  return {
    path: `M${start.x} ${start.y}Q${bend.x} ${bend.y} ${end.x} ${end.y}`,
    x: (start.x + 2 * bend.x + end.x) / 4,
    y: (start.y + 2 * bend.y + end.y) / 4,
  };
}
