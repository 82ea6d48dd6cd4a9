import { percent, shorten } from "../../format";
import { overlaps } from "../../spans";
import { heatmap } from "../../state/answers";
import { cursorSentence, toggleCursorEvidence } from "../../state/fact-commands";
import { typesAtHand } from "../../state/labels";
import { anchor, cursor, dropSelection, fact, masked, type Cursor } from "../../state/selection";
import * as commands from "../../state/text-commands";
import { isWorkbenchOpen } from "../../state/workbench";
import { current, entityByKey, text } from "../../state/workspace";
import type { Edge } from "../../words";
import { Button } from "../parts/Button";
import { Tag } from "../parts/Tag";

/** Types with a button of their own. The rest are in a list. */
const QUICK_TYPES = 6;

/** What can be done with the words or the mention at the cursor. */
export function SelectionBar() {
  const at = current.value && cursor.value;
  return (
    <div
      id="selection"
      class="selection"
      role="group"
      aria-label="The selection"
      data-open={Boolean(at)}
    >
      <div class="selection-head">
        <p aria-live="polite">{at && <Summary {...at} />}</p>
        {at && (
          <Button icon="close" label="Clear the selection" shortcut="Esc" onClick={dropSelection} />
        )}
      </div>
      {at && isWorkbenchOpen.value && <Actions {...at} />}
    </div>
  );
}

function Summary(at: Cursor) {
  const words = heatmap.value?.words.filter((word) => overlaps(word, at)) ?? [];
  const weight = words.reduce((sum, word) => sum + word.weight, 0);
  const entity = entityByKey.value.get(at.entity ?? "");
  const quote = text.value.slice(at.start, at.end);
  return (
    <>
      <q>{shorten(quote, 40)}</q>
      {entity && entity.name !== quote && <span> is {shorten(entity.name, 30)}</span>}
      {words.length > 0 && <span class="number"> · {percent(weight, 3)} of the attention</span>}
      {entity?.key === anchor.value && (
        <span class="hint"> · Now pick another entity to see the pair</span>
      )}
    </>
  );
}

function Actions(at: Cursor) {
  const entity = entityByKey.value.get(at.entity ?? "");
  const sentence = cursorSentence();
  const edge = (name: Edge, step: 1 | -1, shortcut: string) => (
    <Button
      icon={step < 0 ? "left" : "right"}
      label={`Move the ${name} ${step < 0 ? "left" : "right"}`}
      shortcut={shortcut}
      onClick={() => commands.resize(name, step)}
    />
  );
  return (
    <>
      <div class="selection-row">
        <div class="types" role="group" aria-label={entity ? "Its type" : "Make it an entity"}>
          {typesAtHand.value.slice(0, QUICK_TYPES).map((type, index) => (
            <Button
              key={type}
              shortcut={String(index + 1)}
              pressed={entity?.type === type}
              onClick={() => commands.setType(type)}
            >
              <Tag type={type} />
            </Button>
          ))}
          <Button label="Other type" shortcut="Y" onClick={commands.askToSetType}>
            Other
          </Button>
        </div>
        <div class="edges">
          {edge("start", -1, ",")}
          <span class="caption">Start</span>
          {edge("start", 1, ".")}
          {edge("end", -1, "Shift+←")}
          <span class="caption">End</span>
          {edge("end", 1, "Shift+→")}
        </div>
      </div>
      <div class="selection-row">
        <Button shortcut="M" onClick={commands.askToJoin}>
          {entity ? "Merge…" : "Add to entity…"}
        </Button>
        {entity && (
          <>
            <Button shortcut="S" disabled={entity.mentions.length < 2} onClick={commands.splitOff}>
              Split off
            </Button>
            <Button shortcut="Delete" onClick={commands.deleteMention}>
              Delete
            </Button>
          </>
        )}
        <Button
          label="This sentence is evidence"
          shortcut="E"
          pressed={fact.value?.evidence.includes(sentence) ?? false}
          disabled={!fact.value || sentence < 0}
          onClick={toggleCursorEvidence}
        >
          Evidence
        </Button>
        <Button
          shortcut="X"
          pressed={masked.value.some((span) => overlaps(span, at))}
          onClick={commands.maskAtCursor}
        >
          Mask
        </Button>
      </div>
    </>
  );
}
