import type { Progress } from "../engine/protocol";
import { count } from "../format";
import { trustOf, visibleFacts } from "../state/facts";
import { DOWNLOAD_MB, mayDownload } from "../state/model";
import { fresh, retry, status, stop, type Status as ModelStatus } from "../state/reading";
import { isWorkbenchOpen } from "../state/workbench";
import { current, prediction } from "../state/workspace";
import { Button } from "./parts/Button";
import { ProgressBar } from "./parts/ProgressBar";

const STAGES: Record<Progress["stage"], string> = {
  download: "Downloading the model",
  start: "Starting the model",
  entities: "Finding entities",
  relations: "Finding facts",
};

/** A visitor who looks at an example's prepared result needs no model, and is not asked for one. */
function relevantStatus(): ModelStatus {
  const needsNoModel = fresh.value && !isWorkbenchOpen.value;
  return status.value.kind === "asking" && needsNoModel ? { kind: "done" } : status.value;
}

/** What the model is doing with the open document. */
export function Status() {
  const now = relevantStatus();
  const progress = now.kind === "busy" ? now.progress : null;
  return (
    <div id="status" class="status" data-state={now.kind}>
      {progress && <ProgressBar label={STAGES[progress.stage]} {...progress} />}
      {/* A screen reader speaks every change, so the numbers go beside the message. */}
      <span id="message" role="status">
        {describe(now)}
      </span>
      {progress && (
        <span id="amount" class="number">
          {amountOf(progress)}
        </span>
      )}
      {progress && <Button onClick={stop}>Stop</Button>}
      {(now.kind === "error" || now.kind === "stopped") && (
        <Button onClick={retry}>Try again</Button>
      )}
      {now.kind === "asking" && (
        <Button icon="export" label="Download the model" onClick={() => (mayDownload.value = true)}>
          Download
        </Button>
      )}
    </div>
  );
}

function describe(now: ModelStatus): string {
  if (now.kind === "error") return now.message;
  if (now.kind === "stopped") return "Stopped.";
  if (now.kind === "asking") {
    return `To read your own text, the page needs its model: about ${DOWNLOAD_MB} MB, once.`;
  }
  if (now.kind === "busy" && now.progress) return STAGES[now.progress.stage];
  if (!current.value) return now.kind === "busy" ? "Getting ready" : "";
  const entities = count(current.value.entities.length, "entity", "entities");
  const standing = visibleFacts.value.filter(
    (fact) => fact.status !== "rejected" && trustOf(fact) !== "unlikely",
  );
  const found = `${entities.replace(/^n/, "N")} and ${count(standing.length, "fact")}.`;
  const language = prediction.value?.language;
  return language
    ? `This looks like ${language}, and the model reads only English. ${found}`
    : found;
}

function amountOf({ stage, done, total }: Progress): string {
  if (stage === "download") return `${(done / 1e6).toFixed(1)} of ${(total / 1e6).toFixed(1)} MB`;
  return total > 1 ? `${done} of ${total}` : "";
}
