/** Every key, with the words that the list of keys shows for it. */

import { openCorpusGraph, openNextUnfinished } from "../state/document-commands";
import { stepDocument, toggleDone } from "../state/document-commands";
import * as facts from "../state/fact-commands";
import { typesAtHand } from "../state/labels";
import { picking } from "../state/picker";
import { dialog, letterKeys } from "../state/preferences";
import { dropSelection, tab, type Tab } from "../state/selection";
import { judge, teachNext, undoLastEdit } from "../state/teaching";
import * as text from "../state/text-commands";
import { isWorkbenchOpen } from "../state/workbench";
import { redo } from "../state/workspace";

export interface Shortcut {
  /** Each is an event's `key`, after "Ctrl+" and "Shift+" where those apply. */
  keys: string[];
  shownAs?: string;
  does: string;
  /** Set if the key changes no document, and so works with the workbench closed too. */
  readOnly?: true;
  /** Gets the index of the key that was pressed. */
  run: (index: number) => void;
}

const direction = (index: number) => (index === 0 ? -1 : 1);

function focusIn(view: Tab, selector: string): void {
  tab.value = view;
  requestAnimationFrame(() => document.querySelector<HTMLElement>(selector)?.focus());
}

function setTypeByNumber(index: number): void {
  const type = typesAtHand.value[index];
  if (type) text.setType(type);
}

export const SHORTCUTS: Record<string, Shortcut[]> = {
  Facts: [
    {
      keys: ["k", "j"],
      does: "Previous or next fact",
      readOnly: true,
      run: (i) => facts.stepFact(direction(i)),
    },
    { keys: ["a"], does: "Accept, and go on", run: () => judge("confirmed") },
    { keys: ["r"], does: "Reject, and go on", run: () => judge("rejected") },
    { keys: ["q"], does: "Your relation’s most doubtful candidate", run: teachNext },
    { keys: ["l"], does: "Relabel", run: facts.askToRelabel },
    { keys: ["f"], does: "Add a fact for this pair", run: facts.askToAddFact },
    {
      keys: ["h", "t"],
      does: "Choose the head or tail",
      run: (i) => facts.askForEnd(i === 0 ? "head" : "tail"),
    },
    { keys: ["w"], does: "Swap them", run: facts.swapPair },
    { keys: ["/"], does: "Search", run: () => focusIn("facts", "#search") },
  ],
  "Selected words or mention": [
    {
      keys: ["1", "2", "3", "4", "5", "6", "7", "8", "9"],
      shownAs: "1–9",
      does: "Make an entity of that type, or retype",
      run: setTypeByNumber,
    },
    { keys: ["y"], does: "The same, from all types", run: text.askToSetType },
    { keys: ["m"], does: "Add to an entity, or merge", run: text.askToJoin },
    { keys: ["s"], does: "Split off the mention", run: text.splitOff },
    { keys: [",", "."], does: "Move the start", run: (i) => text.resize("start", direction(i)) },
    {
      keys: ["Delete", "Backspace"],
      shownAs: "Delete",
      does: "Delete the mention",
      run: text.deleteMention,
    },
    { keys: ["e"], does: "Mark the sentence as evidence", run: facts.toggleCursorEvidence },
    { keys: ["x"], does: "Mask, to see what if", run: text.maskAtCursor },
    { keys: ["Escape"], does: "Clear the selection", readOnly: true, run: dropSelection },
  ],
  Documents: [
    {
      keys: ["p", "n"],
      does: "Previous or next",
      readOnly: true,
      run: (i) => stepDocument(direction(i)),
    },
    { keys: ["u"], does: "Next unfinished", run: openNextUnfinished },
    { keys: ["g"], does: "The graph of them all", readOnly: true, run: openCorpusGraph },
    { keys: ["d"], does: "Mark done, or reopen", run: toggleDone },
    { keys: ["i"], does: "Go into the text", run: () => document.getElementById("text")?.focus() },
    { keys: ["Ctrl+z"], does: "Undo", run: undoLastEdit },
    { keys: ["Ctrl+Shift+z", "Ctrl+y"], shownAs: "Ctrl+Shift+Z", does: "Redo", run: redo },
    { keys: ["?"], does: "This list", run: () => (dialog.value = "keys") },
  ],
};

/** These work only while the text has the focus. */
export const TEXT_SHORTCUTS: Shortcut[] = [
  {
    keys: ["ArrowLeft", "ArrowRight"],
    does: "Previous or next word, with its weight",
    readOnly: true,
    run: (i) => text.stepWord(direction(i)),
  },
  {
    keys: ["ArrowUp", "ArrowDown"],
    does: "Previous or next mention",
    readOnly: true,
    run: (i) => text.stepMention(direction(i)),
  },
  {
    keys: ["Shift+ArrowLeft", "Shift+ArrowRight"],
    does: "Move the end",
    run: (i) => text.resize("end", direction(i)),
  },
  {
    keys: ["Enter"],
    does: "Pick as head, and then as tail",
    readOnly: true,
    run: text.pickAtCursor,
  },
];

/** Some keyboards need Shift for a digit or a sign, so it counts only with Ctrl or a named key. */
function nameOf({ key, ctrlKey, metaKey, shiftKey }: KeyboardEvent): string {
  const [ctrl, isCharacter] = [ctrlKey || metaKey, key.length === 1];
  const shift = shiftKey && (ctrl || !isCharacter);
  return `${ctrl ? "Ctrl+" : ""}${shift ? "Shift+" : ""}${isCharacter ? key.toLowerCase() : key}`;
}

export function runShortcut(shortcuts: Shortcut[], event: KeyboardEvent): void {
  const name = nameOf(event);
  const found = shortcuts.find(({ keys }) => keys.includes(name));
  if (!found || event.altKey || (name.length === 1 && letterKeys.value === "off")) return;
  if (!found.readOnly && !isWorkbenchOpen.value) return;
  event.preventDefault();
  found.run(found.keys.indexOf(name));
}

export function listenForShortcuts(): void {
  const typing = "textarea, select, input:not([type=checkbox], [type=range]), dialog *";
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof Element && event.target.matches(typing);
    if (isTyping || event.defaultPrevented || dialog.value || picking.value) return;
    runShortcut(Object.values(SHORTCUTS).flat(), event);
  });
}
