/** Renames a label wherever it is used. */

import { count } from "../format";
import type { Label } from "../work/database";
import type { Doc } from "../work/doc";
import { renameRelation, renameType } from "../work/edits";
import { changeCorpus } from "./corpus";
import { forgetLabel, keepLabel, labelKey, ownLabels, resolveLabel } from "./labels";
import { tell } from "./notices";
import { ordered, replaceDocuments } from "./workspace";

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
  const wasOwn = ownLabels.value.has(labelKey(old));
  const apply = () => {
    replaceDocuments(versions);
    forgetLabel(old);
    if (isNew) keepLabel(renamed);
  };
  const restoreLabels = () => {
    if (isNew) forgetLabel(renamed);
    if (wasOwn) keepLabel(old);
  };
  tell(
    `“${old.label}” is now “${renamed.label}” in ${count(versions.length, "document")}.`,
    changeCorpus(`renaming “${old.label}”`, apply, restoreLabels),
  );
}
