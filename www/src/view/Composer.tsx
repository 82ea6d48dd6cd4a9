import { EXAMPLES } from "../examples";
import { draft, objection, readDraft } from "../state/composer";

function read(event: Event): void {
  event.preventDefault();
  void readDraft();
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
          <span class="caption">Invented examples</span>
          {EXAMPLES.map(({ title, text }) => (
            <button
              key={title}
              type="button"
              aria-current={text === draft.value}
              onClick={() => {
                draft.value = text;
                void readDraft();
              }}
            >
              {title}
            </button>
          ))}
        </div>
        <button class="primary" aria-keyshortcuts="Control+Enter Meta+Enter" title="Ctrl+Enter">
          Find facts
        </button>
      </div>
    </form>
  );
}
