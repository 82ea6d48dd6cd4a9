import { letterKeys } from "../../state/preferences";
import { Dialog } from "../parts/Dialog";
import { Switch } from "../parts/Switch";
import { SHORTCUTS, TEXT_SHORTCUTS } from "../shortcuts";

const ARROWS: Record<string, string> = { Left: "←", Right: "→", Up: "↑", Down: "↓" };

function capOf(key: string): string {
  return key
    .replace(/Arrow(\w+)/, (_, way: string) => ARROWS[way] ?? way)
    .replace(/\b[a-z]$/, (letter) => letter.toUpperCase());
}

export function Keys() {
  return (
    <Dialog title="Keys" class="wide">
      <div class="key-list">
        {Object.entries({ ...SHORTCUTS, "In the text": TEXT_SHORTCUTS }).map(
          ([title, shortcuts]) => (
            <section key={title}>
              <h3 class="caption">{title}</h3>
              <dl>
                {shortcuts.map(({ keys, shownAs, does }) => (
                  <div key={does}>
                    <dt>{does}</dt>
                    <dd>
                      {(shownAs ? [shownAs] : keys.map(capOf)).map((cap) => (
                        <kbd key={cap}>{cap}</kbd>
                      ))}
                    </dd>
                  </div>
                ))}
              </dl>
            </section>
          ),
        )}
      </div>
      <Switch
        checked={letterKeys.value === "on"}
        onChange={(on) => (letterKeys.value = on ? "on" : "off")}
      >
        Use keys of a single character
      </Switch>
    </Dialog>
  );
}
