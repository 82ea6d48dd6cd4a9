import { count } from "../../format";
import { complain, tell } from "../../state/notices";
import { dialog } from "../../state/preferences";
import { clearAll } from "../../state/saving";
import { startAfresh } from "../../state/start";
import { docs } from "../../state/workspace";
import { Button } from "../parts/Button";
import { closeDialog, Dialog } from "../parts/Dialog";

async function clear(): Promise<void> {
  closeDialog();
  if (!(await clearAll())) {
    complain("The saved work could not be cleared.");
    return;
  }
  await startAfresh();
  tell("The saved work is cleared.");
}

export function Clear() {
  const { size } = docs.value;
  return (
    <Dialog title="Clear saved work?">
      <p>
        This deletes {size > 0 && `${count(size, "document")}, `}the text that you pasted last, your
        labels, merges and splits, and your own model from this browser, in every tab. It cannot be
        undone.
      </p>
      <div class="row end">
        {size > 0 && <Button onClick={() => (dialog.value = "backup")}>Export first</Button>}
        <Button class="primary danger" onClick={() => void clear()}>
          Clear everything
        </Button>
      </div>
    </Dialog>
  );
}
