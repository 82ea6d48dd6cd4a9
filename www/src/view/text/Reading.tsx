import { isWorkbenchOpen } from "../../state/workbench";
import { ChosenFact } from "./ChosenFact";
import { Legend } from "./Legend";
import { PairBar } from "./PairBar";
import { SelectionBar } from "./SelectionBar";
import { Text } from "./Text";
import { Verdict } from "./Verdict";

export function Reading() {
  return (
    <section class="card reading" aria-label="The text and its heatmap">
      {isWorkbenchOpen.value ? (
        <>
          <PairBar />
          <Verdict />
        </>
      ) : (
        <ChosenFact />
      )}
      <Text />
      <div class="dock">
        <SelectionBar />
        <Legend />
      </div>
    </section>
  );
}
