/** A person's merges and splits in the corpus graph, as the lines of the command's alias file. */

import type { Alias, AliasEntity } from "../json.generated";

/** A node's name and its entities. */
export interface Group {
  name: string;
  entities: AliasEntity[];
}

function keyOf({ document, entity, name }: AliasEntity): string {
  return JSON.stringify([document, entity, name]);
}

/**
 * Gives each group a line of its own, which keeps it together and apart from every other line.
 * The first group also inherits what is left of the lines that it replaces, such as the entities
 * of documents that have been removed.
 */
export function regroup(lines: Alias[], groups: [Group, ...Group[]]): Alias[] {
  const taken = new Set(groups.flatMap(({ entities }) => entities.map(keyOf)));
  const isReplaced = ({ entities = [] }: Alias) => entities.some((it) => taken.has(keyOf(it)));
  const replaced = lines.filter(isReplaced);
  const left = replaced
    .flatMap(({ entities = [] }) => entities)
    .filter((it) => !taken.has(keyOf(it)));
  const [first, ...others] = groups;
  const earlier = replaced.find(({ name }) => name === first.name);
  const heir = { ...earlier, name: first.name, entities: [...first.entities, ...left] };
  return [...lines.filter((line) => !isReplaced(line)), heir, ...others];
}

export function writeAliases(lines: Alias[]): string {
  return lines.map((line) => `${JSON.stringify(line)}\n`).join("");
}

/** Reads JSON Lines that the engine has written or checked. */
export function parseLines<T>(text: string): T[] {
  const lines = text.split("\n").filter((line) => line.trim());
  return lines.map((line) => JSON.parse(line) as T);
}
