import { wholePercent } from "../../format";
import { phraseOf } from "../../phrases";
import { nameOf } from "../../state/facts";
import { accuracy, knownRelations } from "../../state/model";
import { describeLearning, isLearnt, sought } from "../../state/schema";
import { fact, pair } from "../../state/selection";
import { isDoubtful, isSuggestion } from "../../work/facts";
import type { KeyedFact } from "../../work/doc";
import { chanceOf } from "../parts/Chance";

/** The fact whose heatmap is shown, and how far to trust it, in a visitor's words. */
export function ChosenFact() {
  const [chosen, shown] = [pair.value, fact.value];
  if (!chosen) return null;
  const [head, tail] = [nameOf(chosen.head), nameOf(chosen.tail)];
  return (
    <div id="chosen-fact" class="chosen-fact" aria-live="polite">
      {shown ? (
        <>
          <h2>
            <b>{head}</b> {phraseOf(shown.relation, shown.label, tail)} <b>{tail}</b>
          </h2>
          <p class="note">
            {describeTrust(shown)} {describeRecord(shown)}
          </p>
        </>
      ) : (
        <h2>
          The model found no {sought.value ? `“${sought.value.label}”` : "fact"} from <b>{head}</b>{" "}
          to <b>{tail}</b>
        </h2>
      )}
    </div>
  );
}

function describeTrust(shown: KeyedFact): string {
  if (shown.status === "confirmed") return "This fact is marked as right.";
  if (shown.status === "rejected") return "This fact is marked as wrong.";
  if (shown.score === undefined) return "The model has not scored this fact.";
  if (isSuggestion(shown)) {
    return "A suggestion: the model was not trained on this relation, and is often wrong about it.";
  }
  if (isLearnt(shown.relation)) return `The model scores it at ${chanceOf(shown.score)}.`;
  const estimate = `The model puts its chance of being right at ${chanceOf(shown.score)}.`;
  return isDoubtful(shown) ? `Doubtful. ${estimate}` : estimate;
}

/** Says how often the model's facts of this relation proved right, if that was measured. */
function describeRecord(shown: KeyedFact): string {
  const { relation, label } = shown;
  if (isLearnt(relation)) return isSuggestion(shown) ? "" : describeLearning(relation);
  if (!accuracy.value || !knownRelations.value.has(relation)) return "";
  const own = accuracy.value.newsByRelation[relation];
  return own
    ? `On news, ${wholePercent(own.p)} of its “${label}” facts were right.`
    : `On news, ${wholePercent(accuracy.value.news.p)} of all its facts were right.`;
}
