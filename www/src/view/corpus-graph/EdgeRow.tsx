import { useState } from "preact/hooks";
import { count } from "../../format";
import type { CorpusEdge } from "../../json.generated";
import { phraseOf } from "../../phrases";
import { openSource, visit } from "../../state/corpus-graph";
import { clearestFirst, countDocuments, quoteSource } from "../../work/corpus-graph";
import type { CorpusGraph, IndexedNode } from "../../work/corpus-graph";
import { isDoubtful } from "../../work/facts";
import { Chance } from "../parts/Chance";
import { Icon } from "../parts/Icon";
import { Batches } from "./Batches";
import { Quote, QuoteButton } from "./Quote";

interface Props {
  graph: CorpusGraph;
  node: IndexedNode;
  edge: CorpusEdge;
}

/** A fact as a sentence, with its first source, and the others on request. */
export function EdgeRow({ graph, node, edge }: Props) {
  const [isOpen, setOpen] = useState(false);
  const [head, tail] = [edge.head, edge.tail].map((id) => graph.byId.get(id));
  const { score, status } = edge;
  const sources = clearestFirst(graph, edge);
  const documents = countDocuments(sources);
  const end = (it: IndexedNode | undefined) =>
    !it || it === node || it.value !== undefined ? (
      <b>{it?.name}</b>
    ) : (
      <button type="button" class="link" onClick={() => visit(it, { fromHere: true })}>
        {it.name}
      </button>
    );
  return (
    <>
      <div class="statement" data-doubtful={isDoubtful(edge)}>
        <p class="claim">
          {end(head)}{" "}
          <span class="relation">{phraseOf(edge.relation, edge.label, tail?.name)}</span>{" "}
          {end(tail)}
        </p>
        {documents > 1 && <span class="count">{count(documents, "document")}</span>}
        {edge.suggested && <span class="muted">Suggested</span>}
        {status === "confirmed" ? (
          <span class="confirmed">
            <Icon name="accept" /> Accepted
          </span>
        ) : (
          score !== undefined && <Chance score={score} />
        )}
      </div>
      <Batches class="places" items={isOpen ? sources : sources.slice(0, 1)}>
        {(source) => (
          <QuoteButton document={source.document} onClick={() => openSource(source)}>
            <Quote {...quoteSource(graph, source)} />
          </QuoteButton>
        )}
      </Batches>
      {sources.length > 1 && (
        <button
          type="button"
          class="link note"
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          {isOpen ? "Show less" : count(sources.length - 1, "more passage")}
        </button>
      )}
    </>
  );
}
