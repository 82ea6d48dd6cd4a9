/** Renames a label wherever it is used. */

import { count } from "../format";
import type { Label } from "../work/database";
import type { Doc } from "../work/doc";
import { renameRelation, renameType } from "../work/edits";
import { changeCorpus } from "./corpus";
import { forgetLabel, keepLabel, labelKey, ownLabels, resolveLabel } from "./labels";
import { tell } from "./notices";
import { soughtId } from "./schema";
import { ordered, replaceDocuments } from "./workspace";

function withExamplesOf(source: Label, target: Label): Label {
  const [examples, counterexamples] = (["examples", "counterexamples"] as const).map((side) =>
    [target, source].flatMap(({ definition }) => definition?.[side] ?? []),
  );
  return { ...target, definition: { ...target.definition, examples, counterexamples } };
}

/** Renaming a label to the name of another merges the two. */
export function renameLabel(old: Label, name: string): void {
  const { label: renamed, isNew } = resolveLabel(old.kind, name, old.id);
  if (renamed.id === old.id && renamed.label === old.label) return;
  const rename = (doc: Doc) =>
    old.kind === "type"
      ? renameType(doc, old.id, renamed.id)
      : renameRelation(doc, old.id, renamed);
  const versions = ordered.value.flatMap((doc) => {
    const next = rename(doc);
    return next === doc ? [] : [[doc.key, next] as const];
  });
  const [own, target] = [old, renamed].map((label) => ownLabels.value.get(labelKey(label)));
  const apply = () => {
    replaceDocuments(versions);
    forgetLabel(old);
    if (isNew) keepLabel({ ...own, ...renamed });
    else if (own?.definition && target) keepLabel(withExamplesOf(own, target));
    if (soughtId.value === old.id && old.kind === "relation") soughtId.value = renamed.id;
  };
  const restoreLabels = () => {
    if (isNew) forgetLabel(renamed);
    for (const label of [target, own]) if (label) keepLabel(label);
  };
  tell(
    `“${old.label}” is now “${renamed.label}” in ${count(versions.length, "document")}.`,
    changeCorpus(`renaming “${old.label}”`, apply, restoreLabels),
  );
}
