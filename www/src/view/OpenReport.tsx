import { count } from "../format";
import * as opening from "../state/opening";
import { Button } from "./parts/Button";

const SHOWN_FAILURES = 200;
/** The readers' advice about a command-line option. The page offers a button instead. */
const COMMAND_LINE_ADVICE = /: (name its encoding, as in|for that, give) --encoding.*/;

/** What the last Open left unopened, and what can be done about it. */
export function OpenReport() {
  const report = opening.openReport.value;
  if (!report) return null;
  return (
    <section id="open-report" class="card open-report" aria-label="What was not opened">
      <div role="alert">
        {report.conflicts.length > 0 && <Conflicts {...report} />}
        {report.failures.length > 0 && <Failures {...report} />}
      </div>
      <Button
        icon="close"
        label="Close this report"
        onClick={() => (opening.openReport.value = null)}
      />
    </section>
  );
}

function Conflicts(report: opening.OpenReport) {
  const { length } = report.conflicts;
  return (
    <div class="row">
      <p>
        <b>{count(length, "document is", "documents are")} here already, with other annotations.</b>{" "}
        Yours {length === 1 ? "is" : "are"} unchanged.
      </p>
      <Button onClick={() => opening.takeFileVersions(report)}>Replace mine</Button>
      <Button onClick={() => opening.keepBothVersions(report)}>Keep both</Button>
    </div>
  );
}

function Failures(report: opening.OpenReport) {
  const { failures } = report;
  const unlisted = failures.length - SHOWN_FAILURES;
  return (
    <>
      <div class="row">
        <p>
          <b>{count(failures.length, "document")} could not be read.</b>
        </p>
        {opening.encodingRetries(report).map(({ name, run }) => (
          <Button key={name} onClick={run}>
            Read as {name}
          </Button>
        ))}
      </div>
      <ul class="note" tabIndex={0}>
        {failures.slice(0, SHOWN_FAILURES).map(({ path, message }, index) => (
          <li key={index}>
            <b>{path}</b>: {message.replace(COMMAND_LINE_ADVICE, "")}
          </li>
        ))}
        {unlisted > 0 && <li>And {unlisted.toLocaleString("en")} more.</li>}
      </ul>
    </>
  );
}
