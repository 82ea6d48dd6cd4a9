import { useState } from "preact/hooks";
import type { FileMessage } from "../files/protocol";
import { encodingsToOffer } from "../files/remedies";
import { count } from "../format";
import * as opening from "../state/opening";
import { Button } from "./parts/Button";

const SHOWN_MESSAGES = 200;

/** What the last Open left unopened, left out or assumed, and what can be done about it. */
export function OpenReport() {
  const report = opening.openReport.value;
  if (!report) return null;
  const needsAction = report.conflicts.length + report.failures.length > 0;
  return (
    <section
      id="open-report"
      class="card open-report"
      aria-label="Report on the opened files"
      data-needs-action={needsAction}
    >
      <div role={needsAction ? "alert" : "status"}>
        {report.conflicts.length > 0 && <Conflicts {...report} />}
        {report.failures.length > 0 && <Failures {...report} />}
        {report.notices.length > 0 && (
          <>
            <p>
              <b>Notes on what was read</b>
            </p>
            <Messages id="read-notices" messages={report.notices} />
          </>
        )}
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
  return (
    <>
      <div class="row">
        <p>
          <b>{count(failures.length, "document")} could not be read.</b>
        </p>
        {encodingsToOffer(failures).map(({ title, encoding, failures }) => (
          <Button key={title} onClick={() => opening.reread(report, failures, { encoding })}>
            Read as {title}
          </Button>
        ))}
      </div>
      <Messages id="read-failures" messages={failures} />
      <TextFieldForm {...report} />
    </>
  );
}

/** Asks where the text is, if a table or a JSON file left that unclear. */
function TextFieldForm(report: opening.OpenReport) {
  const [textField, setTextField] = useState("");
  const failures = report.failures.filter(({ remedy }) => remedy === "text_field");
  if (failures.length === 0) return null;
  const onSubmit = (event: Event) => {
    event.preventDefault();
    opening.reread(report, failures, { textField });
  };
  return (
    <form class="row" onSubmit={onSubmit}>
      <label for="text-field">The column or field that holds the text</label>
      <input
        id="text-field"
        type="text"
        required
        spellcheck={false}
        autocomplete="off"
        value={textField}
        onInput={(event) => setTextField(event.currentTarget.value)}
      />
      <button>Read again</button>
    </form>
  );
}

function Messages({ id, messages }: { id: string; messages: FileMessage[] }) {
  const unlisted = messages.length - SHOWN_MESSAGES;
  return (
    <ul id={id} class="note" tabIndex={0}>
      {messages.slice(0, SHOWN_MESSAGES).map(({ path, message }, index) => (
        <li key={index}>
          <b>{path}</b>: {message}
        </li>
      ))}
      {unlisted > 0 && <li>And {unlisted.toLocaleString("en")} more.</li>}
    </ul>
  );
}
