import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../errors";
import { MAX_LABEL_LENGTH, ownRelation, relations } from "../../state/labels";
import { DOWNLOAD_MB, knownRelations, mayDownload } from "../../state/model";
import { definitions, sought } from "../../state/schema";
import { seekRelation, showRelation } from "../../state/schema-commands";
import { Button } from "../parts/Button";
import { Icon } from "../parts/Icon";
import { Teaching } from "./Teaching";

/** Where a person names a relation, to see only its facts or to teach it. */
export function RelationBar() {
  const shown = sought.value;
  const [name, setName] = useState(shown?.label ?? "");
  const [objection, setObjection] = useState("");
  const [isAsking, setAsking] = useState(false);
  useEffect(() => {
    setName(shown?.label ?? "");
    setObjection("");
  }, [shown?.label]);

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (isAsking) return;
    setAsking(true);
    try {
      if (name.trim()) await seekRelation(name);
      else showRelation(null);
      setName(sought.peek()?.label ?? "");
    } catch (error) {
      setObjection(messageOf(error).replace(/^./, (first) => first.toUpperCase()));
    } finally {
      setAsking(false);
    }
  }

  const isListed = relations.value.some(
    ({ id, label }) => label === name && knownRelations.value.has(id),
  );
  const needsDownload = !mayDownload.value && name.trim() !== "" && !isListed;
  return (
    <div class="relation-bar">
      <form class="relation-box" data-sought={Boolean(shown)} onSubmit={(e) => void submit(e)}>
        <Icon name="search" />
        <input
          id="relation"
          type="text"
          list="relation-names"
          aria-label="Find a relation"
          placeholder="Find a relation, such as “invested in”"
          enterkeyhint="search"
          autocapitalize="none"
          autocomplete="off"
          spellcheck={false}
          maxLength={MAX_LABEL_LENGTH}
          value={name}
          onInput={(event) => {
            setName(event.currentTarget.value);
            setObjection("");
          }}
        />
        <datalist id="relation-names">
          {relations.value.map(({ id, label }) => (
            <option key={id} value={label} />
          ))}
        </datalist>
        {shown?.label === name ? (
          <Button icon="close" onClick={() => showRelation(null)}>
            Show all
          </Button>
        ) : (
          <button aria-disabled={isAsking}>
            Find{needsDownload && ` (downloads ${DOWNLOAD_MB} MB)`}
          </button>
        )}
      </form>
      {objection && (
        <p class="objection" role="alert">
          {objection}
        </p>
      )}
      {shown ? <Teaching {...shown} /> : <OwnRelations />}
    </div>
  );
}

function OwnRelations() {
  if (definitions.value.length === 0) return null;
  return (
    <div class="own-relations" role="group" aria-label="Your relations">
      <span class="note">Yours</span>
      {definitions.value.map(({ name }) => (
        <Button key={name} onClick={() => showRelation(name)}>
          {ownRelation(name)?.label}
        </Button>
      ))}
    </div>
  );
}
