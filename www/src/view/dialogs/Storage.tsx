import { dialog, savePastedText } from "../../state/preferences";
import { isPersistent } from "../../state/storage";
import { docs } from "../../state/workspace";
import { Button } from "../parts/Button";
import { Dialog } from "../parts/Dialog";
import { Switch } from "../parts/Switch";

export function Storage() {
  return (
    <Dialog title="Storage">
      <p>
        Your documents, labels and model are saved in this browser only.{" "}
        {isPersistent.value
          ? "It has promised to keep them until you clear them."
          : "It has not promised to keep them. It may delete them when the disk is low, and Safari does after seven days without a visit."}
      </p>
      <Switch
        checked={savePastedText.value === "on"}
        onChange={(on) => (savePastedText.value = on ? "on" : "off")}
      >
        Save pasted text
      </Switch>
      <p class="note">
        With this off, a text that you paste is gone when you close the tab. If you correct it, it
        becomes one of your documents, and those are always saved.
      </p>
      <div class="row end">
        {docs.value.size > 0 && (
          <Button class="primary" onClick={() => (dialog.value = "backup")}>
            Keep my documents in a file
          </Button>
        )}
      </div>
    </Dialog>
  );
}
