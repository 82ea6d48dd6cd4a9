import { EXAMPLES, isExample } from "../examples";
import { shorten } from "../format";
import { draft, draftNeedsDownload, earlierDrafts, objection } from "../state/composer";
import { submitDraft, switchToText } from "../state/composer";
import { DOWNLOAD_MB } from "../state/model";
import { Button } from "./parts/Button";

const QUOTED_LENGTH = 20;

function read(event: Event): void {
  event.preventDefault();
  void submitDraft();
}

export function Composer() {
  return (
    <form class="card composer" onSubmit={read}>
      <textarea
        id="input"
        aria-label="Text to read"
        rows={2}
        // Some browsers send text to a server to check its spelling.
        spellcheck={false}
        placeholder="Paste a paragraph about people, places or organisations, or drop a file."
        value={draft.value}
        onInput={(event) => (draft.value = event.currentTarget.value)}
        onPaste={({ currentTarget }) => {
          // The browser pastes over the selection, so this makes the paste replace an example.
          if (isExample(currentTarget.value)) currentTarget.select();
        }}
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) read(event);
        }}
      />
      {objection.value && (
        <p class="objection" role="alert">
          {objection.value}
        </p>
      )}
      <div class="composer-bar">
        <div class="examples" role="group" aria-label="Examples">
          <span class="note">Paste your own text, or try an invented one</span>
          {EXAMPLES.map(({ title, text }) => (
            <button
              key={title}
              type="button"
              aria-current={text === draft.value}
              onClick={() => void switchToText(text)}
            >
              {title}
            </button>
          ))}
          {earlierDrafts.value.map((text) => (
            <Button
              key={text}
              class="earlier-draft"
              icon="undo"
              onClick={() => void switchToText(text)}
            >
              Back to “{shorten(text.trim(), QUOTED_LENGTH)}”
            </Button>
          ))}
        </div>
        <button class="primary" aria-keyshortcuts="Control+Enter Meta+Enter" title="Ctrl+Enter">
          Find facts{draftNeedsDownload() && ` (downloads ${DOWNLOAD_MB} MB, once)`}
        </button>
      </div>
    </form>
  );
}
