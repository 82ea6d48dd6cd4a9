import { count, wholePercent } from "../format";
import { accuracy, backend, model } from "../state/model";
import { dialog } from "../state/preferences";
import { saving } from "../state/saving";
import { isAtRisk } from "../state/storage";
import { Button } from "./parts/Button";

const SAVING = { saved: "Saved in this browser", saving: "Saving", failed: "Not saved" };

export function Footer() {
  const { file } = model.value;
  const warns = isAtRisk.value && saving.value.kind !== "failed";
  const rates = accuracy.value?.news;
  const relations = count(model.value.info.relations.length, "relation");
  return (
    <footer class="note">
      <p id="about">
        {file?.name ?? "The model"} knows{" "}
        <Button class="link" onClick={() => (dialog.value = "model")}>
          {relations}
        </Button>
        .{" "}
        {rates
          ? `On news, ${wholePercent(rates.p)} of its facts are right, and it finds ${wholePercent(rates.r)} of the true ones.`
          : "It makes mistakes, so check a fact against its evidence."}
      </p>
      <p>
        <Backend />
        <span id="saving" data-state={saving.value.kind}>
          {warns ? "Saved, but the browser may delete it" : SAVING[saving.value.kind]}
        </span>{" "}
        <Button class="link" onClick={() => (dialog.value = "storage")}>
          {warns ? "Keep it safe" : "Storage"}
        </Button>{" "}
        <Button class="link" onClick={() => (dialog.value = "clear")}>
          Clear saved work
        </Button>
      </p>
    </footer>
  );
}

function Backend() {
  const now = backend.value;
  if (!now) return null;
  const slow = now.kind === "webgpu" && now.software ? " · a software adapter, so it is slow" : "";
  return (
    <span class="device">
      <span id="backend">
        {now.kind === "cpu" ? `On the CPU · ${now.reason}` : `On WebGPU${slow}`}
      </span>{" "}
      <Button class="link" onClick={() => (dialog.value = "device")}>
        Test this device
      </Button>
    </span>
  );
}
