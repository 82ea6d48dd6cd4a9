import { fileStem, saveAs } from "../../files/disk";
import { pngFile, svgFile, type Figure } from "../../files/figure";
import { count, percent, shorten } from "../../format";
import { clueWords, heat, type Heatmap } from "../../heat";
import { nodeName } from "../../inside";
import {
  heatmap,
  heatSource,
  inside,
  shownNode,
  viewpoint,
  withMentions,
} from "../../state/answers";
import { copyLink } from "../../state/composer";
import { nameOf, sentenceOf } from "../../state/facts";
import { complain } from "../../state/notices";
import { fact, masked, pair } from "../../state/selection";
import { isWorkbenchOpen } from "../../state/workbench";
import { entityByKey, text } from "../../state/workspace";
import { Button } from "../parts/Button";
import { Switch } from "../parts/Switch";

const TOP_CLUES = 5;

export function Legend() {
  const [map, isDetailed] = [heatmap.value, isWorkbenchOpen.value];
  return (
    <div class="legend">
      {map ? (
        <Key {...map} />
      ) : (
        <p class="note key-absent">
          {isDetailed
            ? "Select words to make an entity, or click two entities to see their pair."
            : "Choose a fact to see the words that it rests on."}
        </p>
      )}
      <div class="legend-foot">
        {map && isDetailed && (
          <Switch checked={!withMentions.value} onChange={(off) => (withMentions.value = !off)}>
            Leave out mentions
          </Switch>
        )}
        {map && (
          <span class="sample note">
            <span class="sample-evidence" /> {isDetailed ? "Evidence" : "Where it read this"}
          </span>
        )}
        <div class="sharing">
          <Button
            class="quiet"
            icon="export"
            label="Save as SVG"
            disabled={!map}
            onClick={() => void saveFigure("svg").catch(complain)}
          >
            SVG
          </Button>
          <Button
            class="quiet"
            icon="export"
            label="Save as PNG"
            disabled={!map}
            onClick={() => void saveFigure("png").catch(complain)}
          >
            PNG
          </Button>
          <Button class="quiet" icon="link" onClick={() => void copyLink().catch(complain)}>
            Copy link
          </Button>
        </div>
      </div>
    </div>
  );
}

function Key(map: Heatmap) {
  const onMentions = map.words.reduce((sum, word) => sum + (word.in_mention ? word.weight : 0), 0);
  const isDetailed = isWorkbenchOpen.value;
  return (
    <div id="key" class="key">
      <div>
        <h2 class="caption">{isDetailed ? "Top clue words" : "Words it looked at most"}</h2>
        <ol class="clues">
          {clueWords(map.words)
            .slice(0, TOP_CLUES)
            .map((word) => (
              <li key={word.start}>
                <span class="clue" style={{ "--heat": heat(map, word).toFixed(3) }}>
                  {shorten(word.text, 20)}
                </span>{" "}
                {isDetailed && <span class="number">{percent(word.weight)}</span>}
              </li>
            ))}
        </ol>
      </div>
      <div>
        <h2 id="scale" class="caption">
          {isDetailed ? scaleName() : "The model’s attention"}
        </h2>
        <div class="ramp number">
          <span>{isDetailed ? "0%" : "Little"}</span>
          <span class="ramp-bar" />
          <span id="ramp-end">{isDetailed ? percent(map.scaleEnd) : "Much"}</span>
        </div>
        {isDetailed && (
          <p class="note">
            Mentions hold {percent(onMentions)} in all.{" "}
            {masked.value.length > 0 && (
              <Button class="link" onClick={() => (masked.value = [])}>
                Unmask {count(masked.value.length, "span")}
              </Button>
            )}
          </p>
        )}
      </div>
    </div>
  );
}

function scaleName(): string {
  const node = inside.value?.nodes[shownNode.value];
  if (heatSource.value === "node" && node) {
    const { layer, head } = viewpoint.value;
    return `C-MSA, layer ${layer + 1}, ${head === null ? "all heads" : `head ${head + 1}`}: ${nodeName(node)}`;
  }
  return heatSource.value === "masked"
    ? "Attention, with words masked"
    : "Share of the pair’s attention";
}

async function saveFigure(kind: "svg" | "png"): Promise<void> {
  const [map, chosen] = [heatmap.value, pair.value];
  if (!map || !chosen) return;
  const ends = [chosen.head, chosen.tail];
  const stands = fact.value?.status === "rejected" ? null : fact.value;
  const title = stands ? sentenceOf(stands) : ends.map(nameOf).join(" → ");
  const figure: Figure = {
    title,
    caption: scaleName(),
    text: text.value,
    heatmap: map,
    pairMentions: ends.flatMap((key) => entityByKey.value.get(key)?.mentions ?? []),
    masked: heatSource.value === "masked" ? masked.value : [],
  };
  saveAs(`${fileStem(title)}.${kind}`, kind === "svg" ? svgFile(figure) : await pngFile(figure));
}
