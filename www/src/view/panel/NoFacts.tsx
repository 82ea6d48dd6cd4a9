import { facts, visibleFacts } from "../../state/facts";
import { fresh, status } from "../../state/reading";
import { sought } from "../../state/schema";
import { isWorkbenchOpen } from "../../state/workbench";
import { current, edit, doc } from "../../state/workspace";
import { Button } from "../parts/Button";

/** Says why there is no fact to show. */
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
  if (sought.value && fresh.value && visibleFacts.value.length === 0) {
    return status.value.kind === "busy"
      ? "The facts will appear here."
      : `The model finds no “${sought.value.label}” in this text.`;
  }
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
  if (!isWorkbenchOpen.value) return "The model found no fact that it thinks likely.";
  return "No fact passed the threshold. Lower it, or choose any head and tail to see how close they came.";
}
