import { count, percent, shorten } from "../../format";
import { heat, type Heatmap } from "../../heat";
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
import { saveFigure } from "../../state/figure";
import { complain } from "../../state/notices";
import { masked } from "../../state/selection";
import { isWorkbenchOpen } from "../../state/workbench";
import { Button } from "../parts/Button";
import { Switch } from "../parts/Switch";

export function Legend() {
  const [map, isDetailed] = [heatmap.value, isWorkbenchOpen.value];
  // The engine draws a pair's attention, and not a node's.
  const hasFigure = map !== null && heatSource.value !== "node";
  return (
    <div class="legend">
      {map ? (
        <ColourKey {...map} />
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
            disabled={!hasFigure}
            onClick={() => saveFigure("svg")}
          >
            SVG
          </Button>
          <Button
            class="quiet"
            icon="export"
            label="Save as PNG"
            disabled={!hasFigure}
            onClick={() => saveFigure("png")}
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

function ColourKey(map: Heatmap) {
  const onMentions = map.words.reduce((sum, word) => sum + (word.in_mention ? word.weight : 0), 0);
  const isDetailed = isWorkbenchOpen.value;
  return (
    <div id="key" class="key">
      <div>
        <h2 class="caption">{cluesTitle()}</h2>
        <ol class="clues">
          {map.clues.map((word) => (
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

function cluesTitle(): string {
  if (heatSource.value === "node") return "Heaviest words";
  return isWorkbenchOpen.value ? "Top clue words" : "Words it looked at most";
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
