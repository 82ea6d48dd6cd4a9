/** Keeps the graph of all the documents up to date while it is shown, and changes and exports it. */

import { batch, computed, effect, signal } from "@preact/signals";
import { messageOf } from "../errors";
import { runFileRequest } from "../files/client";
import { saveAs } from "../files/disk";
import type { GraphOptions } from "../files/protocol";
import { count } from "../format";
import type { Alias, AliasEntity, EntityRef, Source } from "../json.generated";
import { THRESHOLD } from "../scores";
import { parseLines, regroup, writeAliases, type Group } from "../work/aliases";
import { factOf, indexGraph, nodeOf, otherEnd, withName } from "../work/corpus-graph";
import type { CorpusGraph, IndexedNode, Snapshot } from "../work/corpus-graph";
import { annotated, type Doc } from "../work/doc";
import { toFile } from "../work/exchange";
import { aliases } from "./aliases";
import { openDocument } from "./document-commands";
import { rescoreAll } from "./learning";
import { picking } from "./picker";
import { dialog } from "./preferences";
import { fullyRestored } from "./saving";
import { choosePair, placeCursor, reveal, tab } from "./selection";
import { dependOn } from "./signals";
import { docs, ordered, predictions } from "./workspace";

const MAX_ALIAS_BYTES = 50_000_000;
/** While the model reads the documents, the graph is made again no more often than this. */
const PAUSE_MS = 1000;

export const graph = signal<CorpusGraph | null>(null);
/** Whether `graph` is out of date, and a new one is on its way. */
export const isBuilding = signal(false);
export const showsRestated = signal(false);
export const query = signal("");
/** What the last command did, or why it failed. The page's notices are behind the dialog. */
export const outcome = signal<{ message: string; isError?: boolean } | null>(null);

/** The nodes that were visited, each by one of its entities, since ids change with the graph. */
const trail = signal<AliasEntity[]>([]);
/** Each earlier state of the aliases, with the state that it was changed to. */
const history = signal<{ before: Alias[]; after: Alias[] }[]>([]);

/** Until one is visited, it is the node with most facts. */
export const chosen = computed(() => {
  const last = trail.value.at(-1);
  return (graph.value && last && nodeOf(graph.value, last)) ?? graph.value?.named[0];
});
/** Whether the person went into the chosen node, and is not just passing it in the list. */
export const isEntered = signal(false);
export const canGoBack = computed(() => trail.value.length > 1);
/** A change is not undone over another tab's later one. */
export const canUndo = computed(() => history.value.at(-1)?.after === aliases.value);

export function isUnread(doc: Doc): boolean {
  return !doc.done && doc.decisions.length === 0 && !predictions.value.has(doc.key);
}

/** Starts following the work, and returns the function that stops that. */
export function watchCorpus(): () => void {
  const control = new AbortController();
  let [running, changes] = [false, 0];
  const run = async () => {
    running = true;
    for (let built = 0; built < changes && !control.signal.aborted;) {
      if (built > 0) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      await fullyRestored;
      built = changes;
      await build(control.signal).catch((error: unknown) => {
        if (!control.signal.aborted) fail(error);
      });
    }
    running = false;
    if (!control.signal.aborted) isBuilding.value = false;
  };
  const stop = effect(() => {
    dependOn(docs, predictions, aliases, showsRestated);
    changes++;
    isBuilding.value = true;
    if (!running) void run();
  });
  return () => {
    stop();
    control.abort();
    // The graph quotes the documents, so it must not outlast their removal.
    graph.value = outcome.value = null;
  };
}

function takeSnapshots(): Snapshot[] {
  return ordered.value.map((doc) => {
    const prediction = predictions.value.get(doc.key);
    const entityKeys = annotated(doc, prediction)?.entities.map(({ key }) => key) ?? [];
    return { key: doc.key, file: toFile(doc, prediction, THRESHOLD), entityKeys };
  });
}

function request(
  format: string,
  snapshots: Snapshot[],
  options: GraphOptions,
  signal = new AbortController().signal,
) {
  const documents = snapshots.map(({ file }) => file);
  const usual = { aliases: writeAliases(aliases.value), allFacts: showsRestated.value };
  const asked = { type: "graph", format, documents, options: { ...usual, ...options } } as const;
  return runFileRequest(asked, signal, () => undefined);
}

/** Entities with no fact are asked for too, so that a search finds them. */
async function build(signal: AbortSignal): Promise<void> {
  const snapshots = takeSnapshots();
  const { blob } = await request("jsonl", snapshots, { allEntities: true }, signal);
  const text = await blob.text();
  if (!signal.aborted) graph.value = indexGraph(text, snapshots);
}

function fail(error: unknown): void {
  outcome.value = { message: messageOf(error), isError: true };
}

function stepTo(node: IndexedNode | undefined): AliasEntity[] {
  const first = node?.entities[0];
  return graph.value && first ? [withName(graph.value, first)] : [];
}

/** With `fromHere`, the way back leads to the node that is shown now. */
export function visit(node: IndexedNode, { fromHere = false, enter = true } = {}): void {
  const earlier = fromHere ? [...trail.value.slice(0, -1), ...stepTo(chosen.value)] : [];
  batch(() => {
    trail.value = [...earlier, ...stepTo(node)];
    isEntered.value = enter;
  });
}

/** From the first node that was visited, this goes back to the list. */
export function goBack(): void {
  if (canGoBack.value) trail.value = trail.value.slice(0, -1);
  else isEntered.value = false;
}

function leaveFor(key: string): void {
  dialog.value = null;
  openDocument(key);
  tab.value = "facts";
}

/** Closes the graph, and shows the fact in its document with its heatmap. */
export function openSource(source: Source | undefined): void {
  const found = graph.value && source && factOf(graph.value, source);
  if (!found) return;
  leaveFor(found[0]);
  choosePair(found[1]);
}

/** Closes the graph, and selects the entity's first mention in its document. */
export function openEntity(place: EntityRef): void {
  const snapshot = graph.value?.snapshots.get(place.document);
  const mention = snapshot?.file.entities?.[place.entity]?.mentions[0];
  if (!snapshot || !mention) return;
  leaveFor(snapshot.key);
  placeCursor({ ...mention, entity: snapshot.entityKeys[place.entity] });
  reveal.value = mention;
}

function change(after: Alias[], message: string): void {
  batch(() => {
    history.value = [...history.value, { before: aliases.value, after }];
    aliases.value = after;
    outcome.value = { message };
  });
}

export function undoChange(): void {
  const last = history.value.at(-1);
  if (!last || !canUndo.value) return;
  batch(() => {
    history.value = history.value.slice(0, -1);
    aliases.value = last.before;
    outcome.value = { message: "Undone." };
  });
}

function groupOf(from: CorpusGraph, name: string, places: EntityRef[]): Group {
  return { name, entities: places.map((place) => withName(from, place)) };
}

/** Names a node's first neighbours, or else its document, which tells namesakes apart. */
export function contextOf(from: CorpusGraph, node: IndexedNode): string {
  const neighbours = node.edges.slice(0, 4).map((edge) => otherEnd(from, node, edge)?.name);
  return [...new Set(neighbours)].join(", ") || `In “${node.entities[0]?.document ?? ""}”`;
}

/** Offers the nodes that share a word with `node` first. */
export function askToMerge(from: CorpusGraph, node: IndexedNode): void {
  const wordsOf = ({ folded }: IndexedNode) => folded.flatMap((name) => name.split(" "));
  const words = new Set(wordsOf(node));
  const likeness = (other: IndexedNode) =>
    2 * Number(other.name === node.name) + Number(wordsOf(other).some((word) => words.has(word)));
  const choices = from.named
    .filter((other) => other !== node)
    .map((other) => ({ other, likeness: likeness(other) }))
    .sort((a, b) => b.likeness - a.likeness)
    .map(({ other }) => ({
      label: other.name,
      type: other.type,
      detail: count(other.documents, "document"),
      context: contextOf(from, other),
      searchTerms: [...other.aliases, ...other.folded].join(" "),
      choose: () => {
        const group = groupOf(from, node.name, [...node.entities, ...other.entities]);
        trail.value = [...trail.value.slice(0, -1), ...stepTo(node)];
        change(regroup(aliases.value, [group]), `Merged “${other.name}” into “${node.name}”.`);
      },
    }));
  picking.value = { title: `What else is “${node.name}”?`, choices };
}

/** Makes `parted`, which is some but not all of the node's entities, a node of its own. */
export function split(from: CorpusGraph, node: IndexedNode, parted: EntityRef[]): void {
  const leaving = new Set(parted);
  const staying = node.entities.filter((place) => !leaving.has(place));
  const namesOf = (places: EntityRef[]) => places.map((it) => withName(from, it).name ?? "");
  const longest = (names: string[]) => names.reduce((a, b) => (b.length > a.length ? b : a));
  // The old name goes with the parted entities only if they alone have it.
  const movesName = namesOf(parted).includes(node.name) && !namesOf(staying).includes(node.name);
  const kept = groupOf(from, movesName ? longest(namesOf(staying)) : node.name, staying);
  const made = groupOf(from, movesName ? node.name : longest(namesOf(parted)), parted);
  trail.value = [...trail.value.slice(0, -1), ...kept.entities.slice(0, 1)];
  change(regroup(aliases.value, [kept, made]), `Split “${made.name}” off from “${kept.name}”.`);
}

export async function exportGraph(format: string): Promise<void> {
  outcome.value = { message: "Exporting…" };
  try {
    await fullyRestored;
    await rescoreAll(
      () => true,
      new AbortController().signal,
      () => undefined,
    );
    const { name, blob } = await request(format, takeSnapshots(), { codePoints: true });
    saveAs(name, blob);
    outcome.value = { message: `Exported the graph as ${name}.` };
  } catch (error) {
    fail(error);
  }
}

export function exportAliases(): void {
  saveAs("aliases.jsonl", new Blob([writeAliases(aliases.value)]));
  outcome.value = { message: "Exported aliases.jsonl, for ncdre graph --aliases." };
}

/** The file takes the place of the present aliases, once the engine has accepted it. */
export async function openAliases(file: File): Promise<void> {
  try {
    if (file.size > MAX_ALIAS_BYTES) throw new Error("it is over the limit of 50 MB");
    const text = await file.text();
    await request("jsonl", [], { aliases: text });
    const lines = parseLines<Alias>(text);
    change(lines, `The ${count(lines.length, "line")} of ${file.name} replaced your aliases.`);
  } catch (error) {
    fail(`${file.name}: ${messageOf(error)}`);
  }
}
