import { composing } from "../state/composer";
import {
  currentIndex,
  openCorpusGraph,
  stepDocument,
  toggleDone,
} from "../state/document-commands";
import { dialog } from "../state/preferences";
import { canUndo, undoLastEdit } from "../state/teaching";
import { isWorkbenchOpen, setWorkbenchOpen } from "../state/workbench";
import { ordered, redo, doc, undoHistory } from "../state/workspace";
import { Button } from "./parts/Button";
import { Status } from "./Status";

export function DocumentBar() {
  const open = doc.value;
  return (
    <div class="document-bar">
      {!composing.value && <Stepper />}
      <Status />
      <div class="document-actions">
        {composing.value && ordered.value.length > 0 && (
          <Button class="quiet" onClick={() => (dialog.value = "documents")}>
            Documents <span class="count">{ordered.value.length}</span>
          </Button>
        )}
        {open && !composing.value && (
          <Button class="quiet" icon="add" onClick={startNewText}>
            New text
          </Button>
        )}
        {open && isWorkbenchOpen.value && (
          <>
            <Button
              icon="undo"
              label="Undo"
              shortcut="Ctrl+Z"
              disabled={!canUndo.value}
              onClick={undoLastEdit}
            />
            <Button
              icon="redo"
              label="Redo"
              shortcut="Ctrl+Shift+Z"
              disabled={undoHistory.value.future.length === 0}
              onClick={redo}
            />
            <Button
              class="done-button"
              icon="accept"
              shortcut="D"
              pressed={open.done}
              onClick={toggleDone}
            >
              {open.done ? "Done" : "Mark done"}
            </Button>
          </>
        )}
      </div>
      <WorkbenchButton />
    </div>
  );
}

function WorkbenchButton() {
  const isOpen = isWorkbenchOpen.value;
  return (
    <div class="workbench-toggle">
      {!isOpen && <span class="note">To correct facts or look inside the model:</span>}
      <Button icon={isOpen ? "close" : "rename"} onClick={() => setWorkbenchOpen(!isOpen)}>
        {isOpen ? "Close workbench" : "Open workbench"}
      </Button>
    </div>
  );
}

function startNewText(): void {
  composing.value = true;
  requestAnimationFrame(() => document.querySelector<HTMLTextAreaElement>("#input")?.select());
}

function Stepper() {
  const [at, total] = [currentIndex(), ordered.value.length];
  if (at < 0) return null;
  return (
    <div class="stepper">
      <Button
        icon="left"
        label="Previous document"
        shortcut="P"
        disabled={at === 0}
        onClick={() => stepDocument(-1)}
      />
      <button
        id="document"
        type="button"
        title="All documents"
        aria-haspopup="dialog"
        onClick={() => (dialog.value = "documents")}
      >
        <b>{doc.value?.id}</b>
        <span class="number">
          {(at + 1).toLocaleString("en")} of {total.toLocaleString("en")}
        </span>
      </button>
      <Button
        icon="right"
        label="Next document"
        shortcut="N"
        disabled={at === total - 1}
        onClick={() => stepDocument(1)}
      />
      <Button
        class="quiet graph-button"
        icon="graph"
        label="Corpus graph"
        shortcut="G"
        onClick={openCorpusGraph}
      >
        <span>Corpus graph</span>
      </Button>
    </div>
  );
}
