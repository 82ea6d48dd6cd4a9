import { wholePercent } from "../../format";
import { filteredFacts } from "../../state/facts";
import { isWorkbenchOpen } from "../../state/workbench";
import { isDoubtful, LIKELY_SCORE } from "../../work/facts";
import { FactList, type Section } from "./FactList";
import { Filters } from "./Filters";
import { NoFacts } from "./NoFacts";

export function Facts() {
  const isEmpty = filteredFacts.value.length === 0;
  return (
    <>
      {isWorkbenchOpen.value && <Filters />}
      {!isWorkbenchOpen.value && !isEmpty && (
        <p class="list-head note">
          <span>Choose a fact to see why</span> <span>Chance it is right</span>
        </p>
      )}
      {isEmpty ? <NoFacts /> : <FactList sections={sections()} />}
    </>
  );
}

/** The workbench keeps one order, so that deciding a doubtful fact does not move it. */
function sections(): Section[] {
  const facts = filteredFacts.value;
  if (isWorkbenchOpen.value) return [{ facts }];
  const title = `Doubtful (under ${wholePercent(LIKELY_SCORE)})`;
  return [
    { facts: facts.filter((it) => !isDoubtful(it)) },
    { title, facts: facts.filter(isDoubtful) },
  ];
}
