import { useState } from "preact/hooks";
import bundled from "virtual:bundled";
import { MIN_PREDICTIONS, type Accuracy } from "../../accuracy";
import { count, wholePercent } from "../../format";
import { searchTermsOf } from "../../phrases";
import { accuracy as modelAccuracy, model, ownModel } from "../../state/model";
import { openModel, switchModel } from "../../state/model-commands";
import { Button } from "../parts/Button";
import { closeDialog, Dialog } from "../parts/Dialog";
import { FileButton } from "../parts/FileButton";
import { Tag } from "../parts/Tag";

export function Model() {
  const [query, setQuery] = useState("");
  const { info, file } = model.value;
  const kept = file ? undefined : ownModel.value?.file;
  const accuracy = modelAccuracy.value;
  const listed = info.relations
    .map(({ id, label }) => ({
      id,
      label,
      onNews: accuracy?.newsByRelation[id],
      rates: accuracy?.byRelation[id],
    }))
    .filter(({ id, label }) =>
      `${label} ${searchTermsOf(id)}`.toLowerCase().includes(query.toLowerCase()),
    )
    .sort((a, b) => a.label.localeCompare(b.label));
  return (
    <Dialog title="The model" class="wide tall">
      <p id="model">
        <b>{file?.name ?? info.name}</b> has {Math.round(info.parameters / 1e6)} million parameters.
        It knows {count(info.relations.length, "relation")} between{" "}
        {info.entity_types.map((type) => (
          <>
            <Tag type={type} />{" "}
          </>
        ))}
      </p>
      {accuracy ? (
        <Measured {...accuracy} />
      ) : (
        <p class="note">This page has no measure of how often this model is right.</p>
      )}
      <input
        type="search"
        aria-label="Search relations"
        placeholder="Search relations"
        spellcheck={false}
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      <div class="scroller" tabIndex={0} role="group" aria-label="Relations">
        <table id="relations" class="plain-table number">
          <thead>
            <tr>
              <th scope="col">Relation</th>
              {accuracy && <th scope="col">News: right</th>}
              {accuracy && <th scope="col">Wikipedia: right</th>}
              {accuracy && <th scope="col">Wikipedia: found</th>}
            </tr>
          </thead>
          <tbody>
            {listed.map(({ id, label, onNews, rates }) => (
              <tr key={id}>
                <th scope="row">
                  {label} <span class="note">{id !== label && id}</span>
                </th>
                {accuracy && <td>{onNews ? wholePercent(onNews.p) : "–"}</td>}
                {accuracy && <td>{rates?.r ? wholePercent(rates.p) : "–"}</td>}
                {accuracy && <td>{rates ? wholePercent(rates.r) : "–"}</td>}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div class="row end">
        {file && (
          <Button onClick={() => switchModel("bundled")}>Back to {bundled.info.name}</Button>
        )}
        {kept && (
          <>
            <Button onClick={() => (ownModel.value = null)}>
              <span class="clipped">Forget {kept.name}</span>
            </Button>
            <Button onClick={() => switchModel("own")}>
              <span class="clipped">Use {kept.name}</span>
            </Button>
          </>
        )}
        <FileButton
          id="open-model"
          onPick={([picked]) => {
            closeDialog();
            if (picked) void openModel(picked.blob);
          }}
        >
          {ownModel.value ? "Replace your own model" : "Open your own model"}
        </FileButton>
      </div>
    </Dialog>
  );
}

function Measured({ news, rawText, entitiesGiven }: Accuracy) {
  const cases = [
    ["News", news],
    ["Wikipedia", rawText],
    ["Wikipedia, entities given", entitiesGiven],
  ] as const;
  return (
    <>
      <div id="accuracy" class="accuracy">
        {cases.map(([title, { p, r }]) => (
          <div key={title}>
            <h3 class="caption">{title}</h3>
            <p>
              <b>{wholePercent(p)}</b> of its facts are right
            </p>
            <p>
              <b>{wholePercent(r)}</b> of true facts are found
            </p>
          </div>
        ))}
      </div>
      <p class="note">
        News is 200 passages that a larger model labelled, and Wikipedia is Re-DocRED’s 500 test
        articles. Both count each fact once, as it is shown. With the entities given, restated facts
        count too. Below, a rate on news needs {MIN_PREDICTIONS} predictions, and the rates on
        Wikipedia are with the entities given. A wrong fact can score high.
      </p>
    </>
  );
}
