import { useState } from "preact/hooks";
import type { EntityRef } from "../../json.generated";
import { split } from "../../state/corpus-graph";
import { quoteEntity, type CorpusGraph, type IndexedNode } from "../../work/corpus-graph";
import { Button } from "../parts/Button";
import { Batches } from "./Batches";
import { Quote } from "./Quote";

interface Props {
  graph: CorpusGraph;
  node: IndexedNode;
  onEnd: () => void;
}

function keyOf(place: EntityRef): string {
  return JSON.stringify(place);
}

/** Asks which of a node's entities are something else. */
export function Splitter({ graph, node, onEnd }: Props) {
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const parted = node.entities.filter((place) => ticked.has(keyOf(place)));
  const toggle = (key: string) =>
    setTicked(new Set(ticked.has(key) ? [...ticked].filter((it) => it !== key) : [...ticked, key]));
  return (
    <>
      <div class="banner">
        <p>Tick the places that mean something else. They become one new entity.</p>
        <Button onClick={onEnd}>Cancel</Button>
        <Button
          class="primary"
          disabled={parted.length === 0 || parted.length === node.entities.length}
          onClick={() => {
            split(graph, node, parted);
            onEnd();
          }}
        >
          Split off {parted.length || ""}
        </Button>
      </div>
      <div class="scroller">
        <Batches class="places" items={node.entities}>
          {(place) => (
            <label>
              <input
                type="checkbox"
                checked={ticked.has(keyOf(place))}
                onChange={() => toggle(keyOf(place))}
              />
              <span class="source">
                <Quote {...quoteEntity(graph, place)} />{" "}
                <span class="note clipped">{place.document}</span>
              </span>
            </label>
          )}
        </Batches>
      </div>
    </>
  );
}
