import { facts, filteredFacts, relationFilter, search } from "../../state/facts";
import { sought } from "../../state/schema";
import { choosePair } from "../../state/selection";
import { Threshold } from "./Threshold";

/** The search, the relation filter and the threshold, which the list and the graph share. */
export function Filters() {
  const offered = new Map<string, { label: string; count: number }>();
  for (const { relation, label } of facts.value) {
    offered.set(relation, { label, count: (offered.get(relation)?.count ?? 0) + 1 });
  }
  const chosen = relationFilter.value;
  // The threshold may have taken its last fact.
  if (chosen && !offered.has(chosen)) offered.set(chosen, { label: chosen, count: 0 });
  return (
    <div class="filters" data-sought={Boolean(sought.value)}>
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
        hidden={Boolean(sought.value)}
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
