import { count } from "../../format";
import { aliases } from "../../state/aliases";
import { canUndo, exportAliases, exportGraph, graph, openAliases } from "../../state/corpus-graph";
import { outcome, showsRestated, undoChange } from "../../state/corpus-graph";
import { picking } from "../../state/picker";
import { Button } from "../parts/Button";
import { FileButton } from "../parts/FileButton";
import { Switch } from "../parts/Switch";

const FORMATS = [
  ["jsonl", "JSON Lines", "A line for each entity and each fact, with its sources."],
  ["graphml", "GraphML", "For networkx, Gephi and yEd."],
  ["neo4j", "Neo4j", "Two CSV files for its importer, in a zip."],
  ["turtle", "Turtle", "RDF, with Wikidata’s properties."],
] as const;

function askToExport(): void {
  const graphs = FORMATS.map(([format, label, context]) => ({
    label,
    context,
    choose: () => void exportGraph(format),
  }));
  const context = "Your merges and splits, for ncdre graph --aliases or another browser.";
  const own =
    aliases.value.length > 0 ? [{ label: "Alias file", context, choose: exportAliases }] : [];
  picking.value = { title: "Export the graph", choices: [...graphs, ...own] };
}

function summary(): string {
  if (!graph.value) return "";
  const { named, edges, snapshots } = graph.value;
  const linked = named.filter((node) => node.edges.length > 0).length;
  return `${count(edges, "fact")} about ${count(linked, "entity", "entities")}, from ${count(snapshots.size, "document")}`;
}

export function Tools() {
  const said = outcome.value;
  return (
    <div class="row graph-foot">
      <p id="graph-status" class="note" role="status" data-error={said?.isError}>
        {said?.message ?? summary()}
      </p>
      {canUndo.value && (
        <Button icon="undo" onClick={undoChange}>
          Undo
        </Button>
      )}
      <Switch checked={showsRestated.value} onChange={(on) => (showsRestated.value = on)}>
        Restated facts
      </Switch>
      <FileButton
        id="open-aliases"
        class="quiet"
        onPick={([file]) => void (file && openAliases(file.blob))}
      >
        Aliases
      </FileButton>
      <Button icon="export" onClick={askToExport}>
        Export…
      </Button>
    </div>
  );
}
