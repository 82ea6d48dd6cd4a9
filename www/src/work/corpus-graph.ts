/** The engine's graph of a corpus, indexed for looking things up. */

import type { AliasEntity, CorpusEdge, CorpusNode, FileDocument } from "../json.generated";
import type { EntityRef, Source, Span } from "../json.generated";
import { contains } from "../spans";
import { parseLines } from "./aliases";
import type { Triple } from "./doc";

/** A document as it was when the graph was made, since the graph's indices point into that. */
export interface Snapshot {
  key: string;
  file: FileDocument;
  entityKeys: string[];
}

export interface IndexedNode extends CorpusNode {
  /** Its edges, with those that most documents state first. */
  edges: CorpusEdge[];
  documents: number;
  /** Its names, as `fold` gives them. */
  folded: string[];
}

export interface CorpusGraph {
  byId: Map<string, IndexedNode>;
  /** The nodes that are not values, with those that have most edges first. */
  named: IndexedNode[];
  edges: number;
  /** By the document's id. */
  snapshots: Map<string, Snapshot>;
}

/** Drops case, accents and full stops, so that "us" finds "U.S." and "asa" finds "Åsa". */
function fold(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\p{M}.]/gu, "")
    .toLowerCase();
}

export function countDocuments(places: { document: string }[]): number {
  return new Set(places.map(({ document }) => document)).size;
}

export function indexGraph(jsonLines: string, snapshots: Snapshot[]): CorpusGraph {
  const byId = new Map<string, IndexedNode>();
  const edges: { edge: CorpusEdge; documents: number }[] = [];
  for (const line of parseLines<CorpusNode | CorpusEdge>(jsonLines)) {
    if ("node" in line) {
      const folded = [line.name, ...line.aliases].map(fold);
      byId.set(line.node, { ...line, edges: [], documents: countDocuments(line.entities), folded });
    } else {
      edges.push({ edge: line, documents: countDocuments(line.sources) });
    }
  }
  edges.sort((a, b) => b.documents - a.documents || (b.edge.score ?? 1) - (a.edge.score ?? 1));
  for (const { edge } of edges) {
    for (const end of new Set([edge.head, edge.tail])) byId.get(end)?.edges.push(edge);
  }
  const named = [...byId.values()]
    .filter(({ value }) => value === undefined)
    .sort((a, b) => b.edges.length - a.edges.length || b.documents - a.documents);
  const byDocument = new Map(snapshots.map((it) => [it.file.id, it]));
  return { byId, named, edges: edges.length, snapshots: byDocument };
}

/** With no query, it lists the nodes that have a fact. Whole names come first, and then starts of words. */
export function searchNodes({ named }: CorpusGraph, query: string): IndexedNode[] {
  const sought = fold(query).trim();
  if (!sought) return named.filter(({ edges }) => edges.length > 0);
  const terms = sought.split(/\s+/);
  const rank = ({ folded }: IndexedNode) =>
    Number(folded.includes(sought)) + Number(folded.some((it) => ` ${it}`.includes(` ${sought}`)));
  return named
    .filter(({ folded }) => folded.some((name) => terms.every((term) => name.includes(term))))
    .sort((a, b) => rank(b) - rank(a));
}

export function otherEnd(graph: CorpusGraph, node: CorpusNode, edge: CorpusEdge) {
  return graph.byId.get(edge.head === node.node ? edge.tail : edge.head);
}

/** Names the entity too, so that an alias still finds it after its index has changed. */
export function withName(graph: CorpusGraph, place: EntityRef): AliasEntity {
  const name = graph.snapshots.get(place.document)?.file.entities?.[place.entity]?.name;
  return { ...place, name };
}

/** Finds the node that an entity of an earlier graph belongs to now. */
export function nodeOf(graph: CorpusGraph, sought: AliasEntity): IndexedNode | undefined {
  const inDocument = (test: (place: EntityRef) => boolean) =>
    graph.named.find(({ entities }) =>
      entities.some((place) => place.document === sought.document && test(place)),
    );
  const isNamed = (place: EntityRef) => withName(graph, place).name === sought.name;
  return inDocument((it) => it.entity === sought.entity && isNamed(it)) ?? inDocument(isNamed);
}

/** A part of a document, with the mentions to mark in it. */
export interface Quotation extends Span {
  text: string;
  mentions: Span[];
}

export function quoteSource(graph: CorpusGraph, source: Source): Quotation {
  const file = graph.snapshots.get(source.document)?.file;
  const fact = file?.relations[source.fact];
  const ends = fact ? [fact.head, fact.tail] : [];
  const mentions = ends.flatMap((end) => file?.entities?.[end]?.mentions ?? []);
  return {
    ...source,
    text: file?.text ?? "",
    mentions: mentions.sort((a, b) => a.start - b.start),
  };
}

/** An edge's sources, with those that name both its ends first. */
export function clearestFirst(graph: CorpusGraph, edge: CorpusEdge): Source[] {
  const namesBoth = (source: Source) => {
    const file = graph.snapshots.get(source.document)?.file;
    const { head = -1, tail = -1 } = file?.relations[source.fact] ?? {};
    return [head, tail].every((end) =>
      file?.entities?.[end]?.mentions.some((mention) => contains(source, mention)),
    );
  };
  return [...edge.sources.filter(namesBoth), ...edge.sources.filter((it) => !namesBoth(it))];
}

/** How far a quotation reaches on each side of a mention, in characters. */
const REACH = 160;

/** Quotes the sentence of an entity's first mention. */
export function quoteEntity(graph: CorpusGraph, place: EntityRef): Quotation {
  const { text = "", sentences = [], entities } = graph.snapshots.get(place.document)?.file ?? {};
  const { start = 0, end = 0 } = entities?.[place.entity]?.mentions[0] ?? {};
  const sentence = sentences.find((it) => it.end > start) ?? { start, end };
  return {
    text,
    start: Math.max(Math.min(sentence.start, start), start - REACH),
    end: Math.min(Math.max(sentence.end, end), end + REACH),
    mentions: [{ start, end }],
  };
}

/** The document's key and its own fact, which may be the inverse of the edge. */
export function factOf(graph: CorpusGraph, source: Source): [key: string, fact: Triple] | null {
  const snapshot = graph.snapshots.get(source.document);
  const fact = snapshot?.file.relations[source.fact];
  if (!snapshot || !fact) return null;
  const [head = "", tail = ""] = [fact.head, fact.tail].map((end) => snapshot.entityKeys[end]);
  return [snapshot.key, { head, tail, relation: fact.relation }];
}
