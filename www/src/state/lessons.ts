/** Gathers the schema and the decisions that teach it. */

import { inputOf } from "../engine/input";
import type { Decided, Lessons } from "../engine/protocol";
import type { Job } from "../engine/reader";
import type { Definition } from "../json.generated";
import type { Doc, KeyedFact } from "../work/doc";
import { reader } from "./model";
import { docs } from "./workspace";

/** Each version of a document is marked once for each list of names. */
const marked = new WeakMap<Doc, { names: string; decided: Decided[] }>();

/** Undo brings back a document's earlier version, and with it the earlier examples. */
export async function lessonsFor(definitions: Definition[], job: Job): Promise<Lessons> {
  const wanted = new Set(definitions.map(({ name }) => name));
  if (wanted.size === 0) return { definitions, decided: [] };
  const names = JSON.stringify([...wanted]);
  const teaches = ({ status, relation }: KeyedFact) =>
    status !== "predicted" && wanted.has(relation);
  const teaching = [...docs.peek().values()]
    .filter(({ decisions }) => decisions.some(teaches))
    .sort((a, b) => (a.editedAt ?? 0) - (b.editedAt ?? 0) || a.order - b.order);

  const unmarked = teaching.filter((doc) => marked.get(doc)?.names !== names);
  if (unmarked.length > 0) {
    const documents = unmarked.map((doc) => withFacts(doc, doc.decisions.filter(teaches)));
    const answers = await reader().lookUp({ type: "markDecisions", documents }, job);
    unmarked.forEach((doc, at) => marked.set(doc, { names, decided: answers[at] ?? [] }));
  }
  return { definitions, decided: teaching.flatMap((doc) => marked.get(doc)?.decided ?? []) };
}

function withFacts(doc: Doc, facts: KeyedFact[]): string {
  const indices = new Map(doc.entities?.map(({ key }, index) => [key, index]));
  const relations = facts.map(({ head, tail, relation, status, evidence }) => ({
    head: indices.get(head),
    tail: indices.get(tail),
    relation,
    status,
    evidence,
  }));
  return JSON.stringify({ ...(JSON.parse(inputOf(doc)) as object), relations });
}
