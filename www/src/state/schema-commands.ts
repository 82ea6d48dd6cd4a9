/** Asks for a relation by name, edits its definition, and opens and exports schema files. */

import { batch } from "@preact/signals";
import type { Answers, Lookup } from "../engine/protocol";
import { messageOf } from "../errors";
import { saveAs } from "../files/disk";
import { count } from "../format";
import type { Definition } from "../json.generated";
import type { Label } from "../work/database";
import { changeCorpus } from "./corpus";
import { forgetLabel, keepLabel, ownRelation, resolveLabel } from "./labels";
import { rereadCorpus } from "./learning";
import { lessonsFor } from "./lessons";
import { knownRelations, mayDownload, model, reader } from "./model";
import { runTask, tell } from "./notices";
import { halted, retry } from "./reading";
import { CANNOT_LEARN, definedNames, definitions, soughtId } from "./schema";

/** The engine checks its own limit, which is lower. This one keeps a huge file out of memory. */
const MAX_FILE_BYTES = 10e6;

/** The button that leads here names any download, or belongs to the workbench. */
function lookUp<L extends Lookup>(
  lookup: L,
  signal = new AbortController().signal,
): Promise<Answers[L["type"]]> {
  mayDownload.value = true;
  if (halted.value) retry();
  return reader().lookUp(lookup, { signal, onProgress: () => undefined });
}

/** Rejects with the cause if the model could not take this definition beside the others. */
async function check(definition: Definition): Promise<void> {
  const others = definitions.value.flatMap(({ name }) =>
    name === definition.name ? [] : { name },
  );
  const lessons = { definitions: [...others, definition], decided: [] };
  await lookUp({ type: "writeSchema", lessons });
}

export function showRelation(id: string | null): void {
  soughtId.value = id;
  if (id !== null && definedNames.value.has(id)) rereadCorpus();
}

/** Shows the facts of the relation that a name means. A new name becomes a relation of its own. */
export async function seekRelation(name: string): Promise<void> {
  const { label, isNew } = resolveLabel("relation", name);
  const known = isNew ? (await lookUp({ type: "meaning", name })).relation : undefined;
  const id = known ?? label.id;
  if (!knownRelations.value.has(id) && !ownRelation(id)) {
    if (model.value.info.learns_relations) {
      await check({ name: id });
      keepLabel(label);
    } else if (isNew) {
      throw new Error(CANNOT_LEARN);
    }
  }
  showRelation(id);
}

export async function redefine(label: Label, definition: Omit<Definition, "name">): Promise<void> {
  await check({ ...definition, name: label.id });
  keepLabel({ ...label, definition });
}

/** Its decisions stay in their documents. */
export function removeRelation(label: Label): void {
  const remove = () => {
    forgetLabel(label);
    if (soughtId.value === label.id) soughtId.value = null;
  };
  const undo = changeCorpus(`removing “${label.label}”`, remove, () => keepLabel(label));
  tell(`Removed “${label.label}”.`, undo);
}

/** Each of the file's relations takes the place of any with the same name. */
export function openSchema(file: File): Promise<void> {
  return runTask(`Opening ${file.name}`, async (signal) => {
    const opened = await readSchema(file, signal).catch((cause: unknown) => {
      throw new Error(`${file.name} was not opened: ${messageOf(cause)}`, { cause });
    });
    const labels = opened.map(({ name, ...definition }): Label => {
      const id = name.trim();
      const label = model.value.info.relations.find((it) => it.id === id)?.label ?? id;
      return { kind: "relation", id, label, definition, fromSchemaFile: true };
    });
    const before = labels.map(({ id }) => ownRelation(id));
    const restore = () =>
      batch(() => {
        labels.forEach(forgetLabel);
        for (const label of before) if (label) keepLabel(label);
      });
    const undo = changeCorpus(`opening ${file.name}`, () => labels.forEach(keepLabel), restore);
    rereadCorpus();
    const warning = model.value.info.learns_relations ? "" : ` ${CANNOT_LEARN}`;
    tell(`Opened ${count(labels.length, "relation")}.${warning}`, undo);
  });
}

async function readSchema(file: File, signal: AbortSignal): Promise<Definition[]> {
  if (file.size > MAX_FILE_BYTES) throw new Error("it is too large to be a schema");
  return lookUp({ type: "readSchema", text: await file.text() }, signal);
}

/** Writes the definitions, with the examples that the decisions give them. */
export function exportSchema(): Promise<void> {
  return runTask("Exporting the schema", async (signal) => {
    mayDownload.value = true;
    const lessons = await lessonsFor(definitions.value, { signal, onProgress: () => undefined });
    const { text } = await lookUp({ type: "writeSchema", lessons }, signal);
    saveAs("schema.toml", new Blob([text], { type: "application/toml" }));
    const what = count(lessons.definitions.length, "relation");
    tell(`Exported ${what}. Use them with: ncdre extract --schema schema.toml`);
  });
}
