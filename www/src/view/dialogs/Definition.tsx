import { useState } from "preact/hooks";
import { messageOf } from "../../errors";
import { usedLabels } from "../../state/labels";
import { model } from "../../state/model";
import { editedRelation } from "../../state/schema";
import { exportSchema, redefine, removeRelation } from "../../state/schema-commands";
import type { Label } from "../../work/database";
import { Button } from "../parts/Button";
import { Dialog } from "../parts/Dialog";
import { Switch } from "../parts/Switch";

function close(): void {
  editedRelation.value = null;
}

const asLines = (texts: string[] = []) => texts.map((it) => it.replace(/\s+/g, " ")).join("\n");
const fromLines = (lines: string) => lines.split("\n").flatMap((line) => line.trim() || []);

/** Edits a relation's types, symmetry and written examples. */
export function Definition(label: Label) {
  const { definition = {} } = label;
  const [head, setHead] = useState(definition.head ?? []);
  const [tail, setTail] = useState(definition.tail ?? []);
  const [symmetric, setSymmetric] = useState(definition.symmetric ?? false);
  const [examples, setExamples] = useState(asLines(definition.examples));
  const [counterexamples, setCounterexamples] = useState(asLines(definition.counterexamples));
  const [objection, setObjection] = useState("");

  function save(then?: () => Promise<void>): void {
    const texts = { examples: fromLines(examples), counterexamples: fromLines(counterexamples) };
    redefine(label, { head, tail, symmetric, ...texts })
      .then(close)
      .then(then, (error: unknown) => setObjection(`Not saved: ${messageOf(error)}.`));
  }

  const remove = () => {
    close();
    removeRelation(label);
  };
  const isDecided = usedLabels.value.relations.has(label.id);
  return (
    <Dialog title={`… ${label.label} …`} class="definition" onClose={close}>
      <Types title="Head" chosen={head} onChange={setHead} />
      <Types title="Tail" chosen={tail} onChange={setTail} />
      <Switch checked={symmetric} onChange={setSymmetric}>
        It always holds both ways
      </Switch>
      <Texts
        title="Examples"
        placeholder="[head: Corvo Bank] led a round in [tail: Tarnwell Labs]."
        value={examples}
        onChange={setExamples}
      />
      <Texts
        title="Counterexamples"
        placeholder="[head: Corvo Bank] lent money to [tail: Tarnwell Labs]."
        value={counterexamples}
        onChange={setCounterexamples}
      />
      <p class="note">
        Write one on each line, with [head: …] and [tail: …] round the two names. The facts that you
        accept, reject or add count too, and the exported schema has them all.
      </p>
      {objection && (
        <p class="objection" role="alert">
          {objection}
        </p>
      )}
      <div class="row end">
        <Button class="quiet" icon="remove" onClick={remove}>
          {isDecided ? "Stop scoring" : "Remove"}
        </Button>
        <Button icon="export" onClick={() => save(exportSchema)}>
          Export schema
        </Button>
        <Button class="primary" onClick={save}>
          Save
        </Button>
      </div>
    </Dialog>
  );
}

function Types(props: { title: string; chosen: string[]; onChange: (types: string[]) => void }) {
  const { title, chosen, onChange } = props;
  const toggle = (type: string) =>
    onChange(chosen.includes(type) ? chosen.filter((it) => it !== type) : [...chosen, type]);
  return (
    <div class="type-choice" role="group" aria-label={`${title} types`}>
      <span class="caption">{title}</span>
      <Button pressed={chosen.length === 0} onClick={() => onChange([])}>
        Any
      </Button>
      {[...new Set([...model.value.info.entity_types, ...chosen])].map((type) => (
        <Button key={type} pressed={chosen.includes(type)} onClick={() => toggle(type)}>
          {type}
        </Button>
      ))}
    </div>
  );
}

interface TextsProps {
  title: string;
  placeholder: string;
  value: string;
  onChange: (value: string) => void;
}

function Texts({ title, placeholder, value, onChange }: TextsProps) {
  return (
    <label class="texts">
      <span class="caption">{title}</span>
      <textarea
        rows={3}
        spellcheck={false}
        placeholder={placeholder}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}
