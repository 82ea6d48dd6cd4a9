import { signal } from "@preact/signals";
import { heat } from "../../heat";
import { partition } from "../../spans";
import { evidence, heatmap } from "../../state/answers";
import { sentences, text } from "../../state/workspace";

/** Below this width, the style sheet puts the text under the facts. */
const stacked = matchMedia("(width < 60rem)");
const isStacked = signal(stacked.matches);
stacked.addEventListener("change", () => (isStacked.value = stacked.matches));

/** The chosen fact's evidence with its heatmap, for screens on which the text is out of sight. */
export function Excerpt() {
  if (!isStacked.value) return null;
  const map = heatmap.value;
  const cited = evidence.value.flatMap((index) => sentences.value[index] ?? []);
  if (cited.length === 0) return null;
  return (
    <blockquote class="excerpt">
      {cited.map((sentence) => (
        <p key={sentence.start}>
          {partition(sentence, map?.words ?? []).map(({ start, end, owner }) => (
            <span key={start} style={{ "--heat": map && owner ? heat(map, owner).toFixed(3) : 0 }}>
              {text.value.slice(start, end)}
            </span>
          ))}
        </p>
      ))}
    </blockquote>
  );
}
