import { computed } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { count } from "../../format";
import { contextOf, graph, isEntered, query, visit } from "../../state/corpus-graph";
import { searchNodes, type IndexedNode } from "../../work/corpus-graph";
import { Tag } from "../parts/Tag";

/** At most this many nodes are listed, and typing narrows a longer list. */
const SHOWN = 200;

const found = computed(() => (graph.value ? searchNodes(graph.value, query.value) : []));

/** The search box and its results. The arrow keys show each in turn, and Enter goes to its facts. */
export function Finder({ shown }: { shown: IndexedNode | undefined }) {
  const [built, listed] = [graph.value, found.value.slice(0, SHOWN)];
  const input = useRef<HTMLInputElement>(null);
  const at = shown ? listed.indexOf(shown) : -1;
  const activeId = at < 0 ? undefined : `node-${at}`;

  useLayoutEffect(() => {
    if (activeId) document.getElementById(activeId)?.scrollIntoView({ block: "nearest" });
  }, [activeId]);

  useEffect(() => {
    if (!isEntered.value) input.current?.focus();
  }, [isEntered.value]);

  function onKeyDown(event: KeyboardEvent): void {
    const index = { ArrowUp: at - 1, ArrowDown: at + 1, Enter: at }[event.key];
    if (event.isComposing || index === undefined) return;
    event.preventDefault();
    const node = listed[Math.max(index, 0)];
    if (node) visit(node, { enter: event.key === "Enter" });
  }

  return (
    <div class="finder">
      <input
        ref={input}
        data-focus
        type="text"
        role="combobox"
        aria-label="Search for an entity"
        aria-expanded="true"
        aria-controls="found-nodes"
        aria-activedescendant={activeId}
        placeholder="Search for an entity"
        autocomplete="off"
        spellcheck={false}
        value={query.value}
        onInput={(event) => {
          query.value = event.currentTarget.value;
          if (found.value[0]) visit(found.value[0], { enter: false });
        }}
        onFocus={(event) => event.currentTarget.select()}
        onKeyDown={onKeyDown}
      />
      <div id="found-nodes" role="listbox" aria-label="Entities" tabIndex={-1}>
        {built &&
          listed.map((node, index) => (
            <div
              key={node.node}
              id={`node-${index}`}
              role="option"
              aria-selected={index === at}
              onClick={() => visit(node)}
            >
              <span class="clipped">
                {node.name} <Tag type={node.type} />
                <span class="note context clipped">{contextOf(built, node)}</span>
              </span>{" "}
              <span class="note number">{count(node.edges.length, "fact")}</span>
            </div>
          ))}
      </div>
      {built && listed.length === 0 && (
        <p class="note">{query.value.trim() ? "Nothing matches." : "No entity has a fact yet."}</p>
      )}
      {found.value.length > SHOWN && (
        <p class="note">
          Type to find the other {(found.value.length - SHOWN).toLocaleString("en")}.
        </p>
      )}
    </div>
  );
}
