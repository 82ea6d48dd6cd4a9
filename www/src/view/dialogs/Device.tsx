import { useEffect, useState } from "preact/hooks";
import { testDevice } from "../../engine/device-test";
import { model, workerOptions } from "../../state/model";
import { Button } from "../parts/Button";
import { Dialog } from "../parts/Dialog";
import { ProgressBar } from "../parts/ProgressBar";

/** The test runs while the dialog is open. */
export function Device() {
  const [report, setReport] = useState("");
  const [isDone, setDone] = useState(false);
  const [copied, setCopied] = useState("");
  useEffect(() => {
    const control = new AbortController();
    const options = workerOptions(model.peek().file?.bytes ?? null);
    const print = (line: string) => setReport((before) => `${before}${line}\n`);
    void testDevice(options, control.signal, print).then(() => setDone(true));
    return () => control.abort();
  }, []);
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(report);
      setCopied("Copied.");
    } catch {
      setCopied("The browser refused. Select the report, and copy it.");
    }
  }
  return (
    <Dialog title="Test this device" class="wide">
      <p>
        This times the model on made-up documents, and checks that WebGPU gives the CPU’s scores.
        Nothing is sent anywhere.
      </p>
      <pre id="device-report" tabIndex={0} aria-busy={!isDone}>
        {report}
      </pre>
      {!isDone && <ProgressBar label="Testing" done={0} total={0} />}
      <div class="row end">
        <span class="note" role="status">
          {isDone ? copied || "Done." : "Testing"}
        </span>
        <Button class="primary" disabled={!isDone} onClick={() => void copy()}>
          Copy the report
        </Button>
      </div>
    </Dialog>
  );
}
