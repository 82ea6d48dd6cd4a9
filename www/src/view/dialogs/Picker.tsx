import { useLayoutEffect, useState } from "preact/hooks";
import { MAX_LABEL_LENGTH } from "../../state/labels";
import { picking, type Choice, type Picking } from "../../state/picker";
import { Dialog } from "../parts/Dialog";
import { Tag } from "../parts/Tag";

/** At most this many choices are shown, and typing narrows a longer list. */
const SHOWN = 200;

function close(): void {
  picking.value = null;
}

export function Picker({ title, choices, create }: Picking) {
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const typed = query.trim().toLowerCase();
  const isExact = ({ label }: Choice) => label.toLowerCase() === typed;
  const matching = choices
    .filter(({ label, searchTerms = "" }) =>
      `${label} ${searchTerms}`.toLowerCase().includes(typed),
    )
    .sort((a, b) => Number(isExact(b)) - Number(isExact(a)));
  const offered = matching.slice(0, SHOWN);
  if (create && typed && !matching.some(isExact)) {
    offered.push({
      label: `New ${create.noun} “${query.trim()}”`,
      detail: create.detail,
      choose: () => create.choose(query),
    });
  }

  useLayoutEffect(
    () => document.getElementById(`choice-${active}`)?.scrollIntoView({ block: "nearest" }),
    [active, query],
  );

  function choose(choice: Choice | undefined): void {
    if (!choice) return;
    close();
    choice.choose();
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowUp: offered.length - 1, ArrowDown: 1 }[event.key];
    if (event.isComposing || (step === undefined && event.key !== "Enter")) return;
    event.preventDefault();
    if (step === undefined) choose(offered[active]);
    else setActive((active + step) % Math.max(offered.length, 1));
  }

  return (
    <Dialog title={title} class="picker" onClose={close}>
      <input
        data-focus
        type="text"
        role="combobox"
        aria-label="Search"
        aria-expanded="true"
        aria-controls="choices"
        aria-activedescendant={offered[active] && `choice-${active}`}
        autocomplete="off"
        spellcheck={false}
        maxLength={MAX_LABEL_LENGTH}
        placeholder={create ? `Search, or name a new ${create.noun}` : "Search"}
        value={query}
        onInput={(event) => {
          setQuery(event.currentTarget.value);
          setActive(0);
        }}
        onKeyDown={onKeyDown}
      />
      <div id="choices" role="listbox" aria-label={title} tabIndex={0}>
        {offered.map((choice, index) => (
          <div
            key={index}
            id={`choice-${index}`}
            role="option"
            aria-selected={index === active}
            onClick={() => choose(choice)}
          >
            <span>
              {choice.label} {choice.type && <Tag type={choice.type} />}
              {choice.context && <span class="note context">{choice.context}</span>}
            </span>{" "}
            <span class="note number">{choice.detail}</span>
          </div>
        ))}
      </div>
      {offered.length === 0 && <p class="note">Nothing matches.</p>}
      {matching.length > SHOWN && (
        <p class="note">Type to see the other {matching.length - SHOWN}.</p>
      )}
    </Dialog>
  );
}
