import { facts, filteredFacts, relationFilter, search } from "../../state/facts";
import { fresh, status } from "../../state/reading";
import { choosePair } from "../../state/selection";
import { current, edit, doc } from "../../state/workspace";
import { Button } from "../parts/Button";
import { FactList } from "./FactList";
import { Threshold } from "./Threshold";

export function Facts() {
  return (
    <>
      <Filters />
      {filteredFacts.value.length > 0 ? (
        <FactList sections={[{ facts: filteredFacts.value }]} />
      ) : (
        <NoFacts />
      )}
    </>
  );
}

export function Filters() {
  const offered = new Map<string, { label: string; count: number }>();
  for (const { relation, label } of facts.value) {
    offered.set(relation, { label, count: (offered.get(relation)?.count ?? 0) + 1 });
  }
  const chosen = relationFilter.value;
  // The threshold may have taken its last fact.
  if (chosen && !offered.has(chosen)) offered.set(chosen, { label: chosen, count: 0 });
  return (
    <div class="filters">
      <input
        id="search"
        type="search"
        aria-label="Search facts"
        placeholder="Search facts"
        spellcheck={false}
        autocomplete="off"
        value={search.value}
        onInput={(event) => (search.value = event.currentTarget.value)}
        onKeyDown={(event) => {
          const [first] = filteredFacts.value;
          if (event.key !== "Enter" || !first) return;
          // The next key decides the chosen fact, so that must be the one with the focus.
          event.preventDefault();
          choosePair(first);
          document.querySelector<HTMLElement>(".fact")?.focus();
        }}
      />
      <select
        aria-label="Relation"
        value={chosen}
        onChange={(event) => (relationFilter.value = event.currentTarget.value)}
      >
        <option value="">All relations</option>
        {[...offered]
          .sort(([, a], [, b]) => a.label.localeCompare(b.label))
          .map(([id, { label, count }]) => (
            <option key={id} value={id}>
              {label} ({count})
            </option>
          ))}
      </select>
      <Threshold />
    </div>
  );
}

export function NoFacts() {
  const own = doc.value;
  const canFind = own?.entities?.length === 0;
  const findEntities = () => {
    edit((before) => ({ ...before, entities: null, done: false }));
  };
  return (
    <div class="plain-answer">
      <p>{canFind ? "This document has no entities." : whyNoFacts()}</p>
      {canFind && <Button onClick={findEntities}>Let the model find them</Button>}
    </div>
  );
}

function whyNoFacts(): string {
  if (facts.value.length > 0) return "No fact matches.";
  if (current.value?.done) return "This document was marked done with no fact.";
  if (!current.value || !fresh.value) {
    return status.value.kind === "busy"
      ? "The facts will appear here."
      : "The model has not read this text.";
  }
  const { length } = current.value.entities;
  if (length === 0)
    return "No entity was found. Facts join people, organisations, places, dates and other named things.";
  if (length === 1) return "Only one entity was found, and a fact needs two.";
  return "No fact passed the threshold. Lower it, or choose any head and tail to see how close they came.";
}
