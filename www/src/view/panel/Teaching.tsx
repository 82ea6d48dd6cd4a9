import { useEffect, useRef } from "preact/hooks";
import { count } from "../../format";
import type { Relation } from "../../json.generated";
import { phraseOf } from "../../phrases";
import { predictAll } from "../../state/document-commands";
import { nameOf } from "../../state/facts";
import { rereadCorpus } from "../../state/learning";
import { knownRelations } from "../../state/model";
import { tasks } from "../../state/notices";
import { definedNames, describeLearning, editedRelation, isLearnt } from "../../state/schema";
import { whyRelationUnscored } from "../../state/schema";
import { isLearning, judge, offered, stopTeaching, tally, teachNext } from "../../state/teaching";
import { docs } from "../../state/workspace";
import type { KeyedFact } from "../../work/doc";
import { Button } from "../parts/Button";
import { Excerpt } from "./Excerpt";

/** What stands behind the sought relation's facts, and the way to improve them. */
export function Teaching({ id }: Relation) {
  if (!definedNames.value.has(id)) {
    const note = knownRelations.value.has(id) && "The model was trained on this relation.";
    return <p class="note">{note || whyRelationUnscored(id)}</p>;
  }
  const target = offered.value;
  return (
    <>
      {target && <Offer {...target} />}
      <div class="learning">
        <p id="learning" class="note" aria-live="polite">
          {whyRelationUnscored(id) ?? describeLearning(id)} {isLearnt(id) && <Tally />}
        </p>
        {!target && isLearnt(id) && (
          <Button class="teach" shortcut="Q" onClick={teachNext}>
            Teach it
          </Button>
        )}
        <Button
          icon="tune"
          label="Edit this relation"
          onClick={() => (editedRelation.value = id)}
        />
      </div>
    </>
  );
}

function Tally() {
  if (docs.value.size < 2) return null;
  const { facts, documents, unscored } = tally.value;
  const readRest = () => {
    rereadCorpus();
    void predictAll(() => true);
  };
  return (
    <>
      {facts === 0 ? "No fact yet" : `${count(facts, "fact")} in ${count(documents, "document")}`}.{" "}
      {unscored > 0 && tasks.value.length === 0 && (
        <Button class="link" onClick={readRest}>
          Read {unscored.toLocaleString("en")} more
        </Button>
      )}
    </>
  );
}

function Offer({ head, tail, relation, label, status }: KeyedFact) {
  const card = useRef<HTMLElement>(null);
  // The button that started the teaching is gone, and the keys must not go to the text box.
  useEffect(() => card.current?.focus({ preventScroll: true }), []);
  return (
    <section
      ref={card}
      id="offer"
      class="offer"
      tabIndex={-1}
      aria-label="A doubtful candidate"
      aria-busy={isLearning.value}
    >
      <h2 class="caption">Does the text say this?</h2>
      <Button icon="close" label="Stop teaching" onClick={stopTeaching} />
      <p class="offered" aria-live="polite">
        <b>{nameOf(head)}</b> {phraseOf(relation, label, nameOf(tail))} <b>{nameOf(tail)}</b>
      </p>
      <div class="answers">
        <Button
          class="accept"
          icon="accept"
          label="Yes"
          pressed={status === "confirmed"}
          onClick={() => judge("confirmed")}
        >
          Yes <kbd>A</kbd>
        </Button>
        <Button
          class="reject"
          icon="close"
          label="No"
          pressed={status === "rejected"}
          onClick={() => judge("rejected")}
        >
          No <kbd>R</kbd>
        </Button>
        <Button label="Skip" onClick={teachNext}>
          Skip <kbd>Q</kbd>
        </Button>
      </div>
      <Excerpt />
    </section>
  );
}
