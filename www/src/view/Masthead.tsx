import icon from "../icon.svg";
import { openFiles } from "../state/opening";
import { dialog, toggleTheme } from "../state/preferences";
import { isWorkbenchOpen } from "../state/workbench";
import { ordered, doc } from "../state/workspace";
import { Button } from "./parts/Button";
import { FileButton } from "./parts/FileButton";

export function Masthead() {
  return (
    <header class="masthead">
      <h1>
        <img src={icon} alt="" width="28" height="28" />
        ncdre
      </h1>
      <p class="pitch">
        Finds the facts in an English text, and shows <mark>which words</mark> each rests on.
        <span>The model runs in your browser. Your text never leaves it.</span>
      </p>
      <nav aria-label="Tools">
        <FileButton
          id="open-files"
          class="quiet"
          multiple
          onPick={(files) => void openFiles(files)}
        >
          Open
        </FileButton>
        {isWorkbenchOpen.value && (
          <FileButton
            id="open-folder"
            class="quiet folder-button"
            folder
            onPick={(files) => void openFiles(files)}
          >
            Folder
          </FileButton>
        )}
        <Button
          class="quiet"
          icon="export"
          disabled={!doc.value && ordered.value.length === 0}
          onClick={() => (dialog.value = "export")}
        >
          Export
        </Button>
        {isWorkbenchOpen.value && (
          <Button class="quiet" icon="label" onClick={() => (dialog.value = "labels")}>
            Labels
          </Button>
        )}
        <Button class="quiet" icon="model" onClick={() => (dialog.value = "model")}>
          Model
        </Button>
      </nav>
      <div class="extras">
        {isWorkbenchOpen.value && (
          <Button
            class="keys-button"
            icon="keys"
            label="Keys"
            shortcut="?"
            onClick={() => (dialog.value = "keys")}
          />
        )}
        <Button icon="theme" label="Switch between light and dark" onClick={toggleTheme} />
      </div>
    </header>
  );
}
