import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { renameLabel } from "../../state/label-commands";
import * as labels from "../../state/labels";
import { knownRelations, model } from "../../state/model";
import { CANNOT_LEARN, definedNames, definitions, editedRelation } from "../../state/schema";
import { whyRelationUnscored } from "../../state/schema";
import { exportSchema, openSchema, removeRelation } from "../../state/schema-commands";
import type { Label } from "../../work/database";
import { Button } from "../parts/Button";
import { closeDialog, Dialog } from "../parts/Dialog";
import { FileButton } from "../parts/FileButton";

export function Labels() {
  const types = labels.entityTypes.value.map((id): Label => ({ kind: "type", id, label: id }));
  const relations = labels.relations.value
    .map((relation): Label => ({ kind: "relation", ...relation }))
    .filter(
      (it) => !knownRelations.value.has(it.id) || labels.ownLabels.value.has(labels.labelKey(it)),
    );
  return (
    <Dialog title="Labels">
      <p class="note">
        {model.value.info.learns_relations
          ? "A relation of your own learns from each fact that you accept, reject or add."
          : CANNOT_LEARN}{" "}
        An unscored label needs a model that is fine-tuned on documents that use it. Renaming a
        label changes it in every document, and giving it another label’s name merges the two.
      </p>
      <List title="Entity types" noun="entity type" shown={types} define={labels.defineType} />
      <List
        title={`Relations, besides the model’s ${knownRelations.value.size}`}
        noun="relation"
        shown={relations}
        define={labels.defineRelation}
      />
      <div class="row end">
        <FileButton
          id="open-schema"
          onPick={([picked]) => {
            closeDialog();
            if (picked) void openSchema(picked.blob);
          }}
        >
          Open schema
        </FileButton>
        <Button
          icon="export"
          disabled={definitions.value.length === 0}
          onClick={() => {
            closeDialog();
            void exportSchema();
          }}
        >
          Export schema
        </Button>
      </div>
    </Dialog>
  );
}

function List({
  title,
  noun,
  shown,
  define,
}: {
  title: string;
  noun: string;
  shown: Label[];
  define: (name: string) => unknown;
}) {
  const [name, setName] = useState("");
  return (
    <section class="labels" aria-label={title}>
      <h3 class="caption">{title}</h3>
      <ul>
        {shown.map((label) => (
          <Item key={label.id} {...label} />
        ))}
      </ul>
      <form
        class="row"
        onSubmit={(event) => {
          event.preventDefault();
          if (name.trim()) define(name);
          setName("");
        }}
      >
        <input
          type="text"
          aria-label={`New ${noun}`}
          placeholder={`New ${noun}`}
          spellcheck={false}
          maxLength={labels.MAX_LABEL_LENGTH}
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
        />
        <button>Add</button>
      </form>
    </section>
  );
}

function Item(label: Label) {
  const [isRenaming, setRenaming] = useState(false);
  const { kind, id } = label;
  const isKnown =
    kind === "type" ? model.value.info.entity_types.includes(id) : knownRelations.value.has(id);
  const isUsed = labels.usedLabels.value[kind === "type" ? "types" : "relations"].has(id);
  const isUnscored = kind === "type" ? !isKnown : whyRelationUnscored(id) !== null;
  const defined = kind === "relation" && definedNames.value.has(id) && labels.ownRelation(id);
  const editDefinition = () => {
    closeDialog();
    editedRelation.value = id;
  };
  if (isRenaming) return <Rename label={label} onEnd={() => setRenaming(false)} />;
  return (
    <li>
      {label.label} {isUnscored && <span class="note">unscored</span>}
      {defined && <Button icon="tune" label={`Edit ${label.label}`} onClick={editDefinition} />}
      {!isKnown && (
        <Button icon="rename" label={`Rename ${label.label}`} onClick={() => setRenaming(true)} />
      )}
      {!isKnown && !isUsed && (
        <Button
          icon="close"
          label={`Remove ${label.label}`}
          onClick={() => (defined ? removeRelation(defined) : labels.forgetLabel(label))}
        />
      )}
    </li>
  );
}

function Rename({ label, onEnd }: { label: Label; onEnd: () => void }) {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    input.current?.focus();
    input.current?.select();
  }, []);
  function submit(event: Event): void {
    event.preventDefault();
    const name = input.current?.value.trim();
    onEnd();
    if (name) renameLabel(label, name);
  }
  return (
    <li class="renaming">
      <form class="row" onSubmit={submit}>
        <input
          ref={input}
          type="text"
          aria-label={`New name for ${label.label}`}
          spellcheck={false}
          maxLength={labels.MAX_LABEL_LENGTH}
          defaultValue={label.label}
        />
        <button>Rename</button>
        <Button icon="close" label="Cancel" onClick={onEnd} />
      </form>
    </li>
  );
}
