/** Reads the I-Decoder's attention arrays. */

import type { Inside } from "./engine/protocol";
import type { GraphNode, Word } from "./json.generated";
import { sameSpan } from "./spans";

export interface Viewpoint {
  node: number;
  layer: number;
  /** Null for the mean of all heads. */
  head: number | null;
}

function attentionRow(
  inside: Inside,
  values: Float32Array,
  width: number,
  at: Viewpoint,
): number[] {
  const { layers, heads, nodes } = inside;
  const layer = Math.min(at.layer, layers - 1);
  const taken = at.head === null ? [...Array(heads).keys()] : [at.head];
  const starts = taken.map((head) => ((layer * heads + head) * nodes.length + at.node) * width);
  return Array.from(
    { length: width },
    (_, column) =>
      starts.reduce((sum, start) => sum + (values[start + column] ?? 0), 0) / taken.length,
  );
}

/** Returns one node's C-MSA attention over the passage's words. */
export function wordWeights(inside: Inside, at: Viewpoint): Word[] {
  const weights = attentionRow(inside, inside.cMsa, inside.words.length, at);
  return inside.words.map((word, index) => ({ ...word, weight: weights[index] ?? 0 }));
}

/** Returns the heaviest words first. Unlike a pair's clues, they may be punctuation. */
export function heaviestWords(words: Word[], withMentions: boolean): Word[] {
  return words
    .filter((word) => withMentions || !word.in_mention)
    .sort((a, b) => b.weight - a.weight);
}

/** Returns one node's SM-MSA attention over the nodes. */
export function nodeWeights(inside: Inside, at: Viewpoint): number[] {
  return attentionRow(inside, inside.smMsa, inside.nodes.length, at);
}

/** Whether two nodes stand for the same part of the text. */
export function sameNode(a: GraphNode, b: GraphNode): boolean {
  if (a.kind === "document" || b.kind === "document") return a.kind === b.kind;
  return a.kind === b.kind && sameSpan(a, b);
}

export function nodeName(node: GraphNode): string {
  if (node.kind === "mention") return node.text;
  return node.kind === "sentence" ? `Sentence ${node.sentence + 1}` : "Document";
}
