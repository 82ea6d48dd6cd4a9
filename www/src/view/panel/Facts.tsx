import { wholePercent } from "../../format";
import { filteredFacts, TRUST, trustOf } from "../../state/facts";
import { definedNames, sought } from "../../state/schema";
import { isWorkbenchOpen } from "../../state/workbench";
import { LIKELY_SCORE } from "../../work/facts";
import { FactList, type Section } from "./FactList";
import { Filters } from "./Filters";
import { NoFacts } from "./NoFacts";

const TITLES = {
  likely: undefined,
  doubtful: `Doubtful (under ${wholePercent(LIKELY_SCORE)})`,
  unlikely: "No likely fact. These come closest",
  suggested: "Suggested by the name alone",
};

export function Facts() {
  const isEmpty = filteredFacts.value.length === 0;
  const isOwn = sought.value !== undefined && definedNames.value.has(sought.value.id);
  return (
    <>
      {isWorkbenchOpen.value && <Filters />}
      {!isWorkbenchOpen.value && !isEmpty && (
        <p class="list-head note">
          <span>Choose a fact to see why</span>{" "}
          <span>{isOwn ? "Score" : "Chance it is right"}</span>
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
  return TRUST.map((trust) => ({
    title: TITLES[trust],
    facts: facts.filter((it) => trustOf(it) === trust),
  }));
}
