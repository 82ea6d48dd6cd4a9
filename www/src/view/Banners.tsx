import { newerRelease } from "../offline/register";
import { dialog } from "../state/preferences";
import { save, saving } from "../state/saving";
import { docs } from "../state/workspace";
import { Button } from "./parts/Button";

/** Shows the warnings that must stay in sight until they are dealt with. */
export function Banners() {
  const now = saving.value;
  // A visitor with nothing to lose need not hear that storage is off.
  const failure = now.kind === "failed" && (now.laterVersion || docs.value.size > 0) && now;
  const reload = <Button onClick={() => location.reload()}>Reload</Button>;
  return (
    <>
      {failure && (
        <div id="not-saved" class="banner danger" role="alert">
          <p>
            <b>Your work is not being saved:</b> {failure.cause.replace(/\.$/, "")}. Export it
            before you close this tab.
          </p>
          <Button onClick={() => (dialog.value = "backup")}>Export now</Button>
          {failure.laterVersion ? reload : <Button onClick={save}>Save again</Button>}
        </div>
      )}
      {newerRelease.value && (
        <div id="new-release" class="banner" role="status">
          <p>A new release of this page is ready.</p>
          {reload}
        </div>
      )}
    </>
  );
}
