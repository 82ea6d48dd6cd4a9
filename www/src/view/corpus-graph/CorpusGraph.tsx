import { useLayoutEffect } from "preact/hooks";
import { count } from "../../format";
import { chosen, graph, isBuilding, isEntered } from "../../state/corpus-graph";
import { isUnread, outcome, watchCorpus } from "../../state/corpus-graph";
import { predictAll } from "../../state/document-commands";
import { tasks } from "../../state/notices";
import { ordered } from "../../state/workspace";
import { Button } from "../parts/Button";
import { Dialog } from "../parts/Dialog";
import { ProgressBar } from "../parts/ProgressBar";
import { Finder } from "./Finder";
import { NodeView } from "./NodeView";
import { Tools } from "./Tools";

export function CorpusGraph() {
  useLayoutEffect(watchCorpus, []);
  const built = graph.value;
  const node = chosen.value;
  return (
    <Dialog title="Corpus graph" class="corpus-graph">
      <Unread />
      <div
        id="corpus-graph"
        class="explorer"
        data-entered={isEntered.value && node !== undefined}
        aria-busy={isBuilding.value}
      >
        <Finder shown={node} />
        {built && node && <NodeView graph={built} node={node} />}
        {built && !node && <p class="plain-answer">These documents have no entities yet.</p>}
        {!built && !outcome.value?.isError && (
          <div class="plain-answer">
            Merging {count(ordered.value.length, "document")}…
            <ProgressBar label="Merging" done={0} total={0} />
          </div>
        )}
      </div>
      <Tools />
    </Dialog>
  );
}

function Unread() {
  const unread = ordered.value.filter(isUnread).length;
  const [task] = tasks.value;
  if (unread === 0) return null;
  return (
    <div class="banner">
      <p>The model has not read {count(unread, "document")}, so the graph lacks their facts.</p>
      {task && <ProgressBar label={task.title} done={task.done} total={task.total} />}
      <Button onClick={() => (task ? task.control.abort() : void predictAll(isUnread))}>
        {task ? "Stop" : `Read ${unread === 1 ? "it" : "them"}`}
      </Button>
    </div>
  );
}
