import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../../format";
import { askToMerge, canGoBack, goBack, isBuilding, isEntered } from "../../state/corpus-graph";
import { openEntity } from "../../state/corpus-graph";
import { quoteEntity, type CorpusGraph, type IndexedNode } from "../../work/corpus-graph";
import { Button } from "../parts/Button";
import { Tag } from "../parts/Tag";
import { Batches } from "./Batches";
import { EdgeRow } from "./EdgeRow";
import { Neighbours } from "./Neighbours";
import { Quote, QuoteButton } from "./Quote";
import { Splitter } from "./Splitter";

const SHOWN_ALIASES = 8;

/** All that the corpus says of one node. */
export function NodeView({ graph, node }: { graph: CorpusGraph; node: IndexedNode }) {
  const [isSplitting, setSplitting] = useState(false);
  const heading = useRef<HTMLHeadingElement>(null);
  const isNew = useRef(true);
  // This stays the same when the graph is made again, as the node's id would not.
  const identity = JSON.stringify(node.entities[0]);
  useLayoutEffect(() => setSplitting(false), [identity]);
  // The control that led here may be gone, so the focus goes to the heading.
  useEffect(() => {
    // As the graph opens, the search keeps the focus if it is in sight.
    const keepsFocus = isNew.current && document.activeElement?.closest(".finder")?.clientWidth;
    if (isEntered.value && !keepsFocus) heading.current?.focus();
    isNew.current = false;
  }, [identity, isEntered.value]);
  const endSplitting = () => {
    setSplitting(false);
    heading.current?.focus();
  };
  const { aliases } = node;
  return (
    <section class="node-view" aria-labelledby="node-name">
      <header>
        <Button
          class={canGoBack.value ? "" : "to-list"}
          icon="left"
          label="Back"
          onClick={goBack}
        />
        <div>
          <h3 id="node-name" ref={heading} tabIndex={-1}>
            {node.name} <Tag type={node.type} />
          </h3>
          <p class="note">
            {count(node.edges.length, "fact")} · named in {count(node.documents, "document")}
            {node.id && ` · ${node.id}`}
            {aliases.length > 0 && ` · also ${aliases.slice(0, SHOWN_ALIASES).join(", ")}`}
            {aliases.length > SHOWN_ALIASES && ` and ${aliases.length - SHOWN_ALIASES} more`}
          </p>
        </div>
        <div class="row">
          <Button
            icon="link"
            disabled={isBuilding.value || graph.named.length < 2}
            onClick={() => askToMerge(graph, node)}
          >
            Merge…
          </Button>
          <Button
            icon="split"
            pressed={isSplitting}
            disabled={isBuilding.value || node.entities.length < 2}
            onClick={() => setSplitting(!isSplitting)}
          >
            Split…
          </Button>
        </div>
      </header>
      {isSplitting ? (
        <Splitter graph={graph} node={node} onEnd={endSplitting} />
      ) : (
        <div key={identity} class="scroller">
          <Neighbours graph={graph} node={node} />
          {node.edges.length > 0 && <h4 class="caption">Facts</h4>}
          <Batches class="statements" items={node.edges}>
            {(edge) => <EdgeRow graph={graph} node={node} edge={edge} />}
          </Batches>
          <h4 class="caption">Where it is named</h4>
          <Batches class="places" items={node.entities}>
            {(place) => (
              <QuoteButton document={place.document} onClick={() => openEntity(place)}>
                <Quote {...quoteEntity(graph, place)} />
              </QuoteButton>
            )}
          </Batches>
        </div>
      )}
    </section>
  );
}
