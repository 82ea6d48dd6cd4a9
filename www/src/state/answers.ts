/** What the engine says about the chosen pair, and the heatmap that follows from it. */

import { computed, effect, signal, untracked, type ReadonlySignal } from "@preact/signals";
import type { Explanation, GraphNode } from "../json.generated";
import type { Answers, Pair, Question } from "../engine/protocol";
import { explanationKey, type Prepared } from "../examples";
import { heatmapOf } from "../heat";
import { heaviestWords, sameNode, wordWeights, type Viewpoint } from "../inside";
import { BUNDLED, model, reader } from "./model";
import { halted, session, shownInput, track } from "./reading";
import { isScored, taught } from "./schema";
import { fact, masked, pair, tab } from "./selection";
import { dependOn } from "./signals";
import { isWorkbenchOpen } from "./workbench";
import { currentKey, entities } from "./workspace";

/** The last pair's answer stays up this long, so that a quick change does not flicker. */
const LINGER_MS = 150;
const LISTED_NODE_WORDS = 5;

export const withMentions = signal(false);
effect(() => {
  if (!isWorkbenchOpen.value) withMentions.value = false;
});
export const viewpoint = signal<Omit<Viewpoint, "node">>({ layer: 0, head: null });
/** The node that a person picked in the Inside view. Its index would change with every passage. */
export const pickedNode = signal<GraphNode | null>(null);
effect(() => {
  dependOn(currentKey);
  pickedNode.value = null;
});

/** The example opened last, as the build explained it. */
export const prepared = signal<(Prepared & { input: string }) | null>(null);

/** The chosen pair as the engine names it. */
export const indexedPair = computed<Pair | null>(() => {
  const chosen = pair.value;
  if (!chosen || chosen.head === chosen.tail) return null;
  const indexOf = (key: string) => entities.value.findIndex((entity) => entity.key === key);
  const relation = isScored(chosen.relation ?? "") ? chosen.relation : undefined;
  return { head: indexOf(chosen.head), tail: indexOf(chosen.tail), relation };
});

const subject = computed(() => `${pair.value?.head ?? ""} ${pair.value?.tail ?? ""}`);

/** Asks the engine whenever the question changes. An answer stays while the model reruns. */
function answerTo<Q extends Question>(
  question: (pair: Pair) => Q | null,
): ReadonlySignal<Answers[Q["type"]] | null> {
  // The question is kept as JSON, so that an equal question is not asked again.
  const asked = computed(() => JSON.stringify(indexedPair.value && question(indexedPair.value)));
  const given = signal<{
    key: string | null;
    subject: string;
    answer: Answers[Q["type"]] | null;
  }>();
  effect(() => {
    const [now, about, key] = [
      JSON.parse(asked.value) as Q | null,
      subject.value,
      currentKey.value,
    ];
    if (!now || halted.value) {
      given.value = undefined;
      return;
    }
    const wanted = new AbortController();
    const stale = setTimeout(() => {
      if (given.peek()?.subject !== about) given.value = undefined;
    }, LINGER_MS);
    const ready = session.value;
    dependOn(taught);
    untracked(() => {
      if (!ready) return;
      track(wanted.signal, async () => {
        const answer = await reader().ask(ready.input, now, ready.job, wanted.signal);
        if (!wanted.signal.aborted) given.value = { key, subject: about, answer };
      });
    });
    return () => {
      clearTimeout(stale);
      wanted.abort();
    };
  });
  return computed(() => (given.value?.key === currentKey.value ? given.value.answer : null));
}

const preparedAnswer = computed(() => {
  const [example, chosen] = [prepared.value, indexedPair.value];
  if (!chosen || model.value !== BUNDLED || example?.input !== shownInput.value) return null;
  return example.explanations[explanationKey(chosen)] ?? null;
});

const liveAnswer = answerTo((pair) => ({ type: "explain", pair }));

export const explanation = computed<Explanation | null>(
  () => liveAnswer.value ?? preparedAnswer.value,
);

export const whatIf = answerTo((pair) =>
  masked.value.length > 0 ? { type: "whatIf", pair, masked: masked.value } : null,
);

export const inside = answerTo((pair) =>
  tab.value === "inside" ? { type: "lookInside", pair } : null,
);

/** The node whose attention is shown: the one picked, or else the head's first mention. */
export const shownNode = computed(() => {
  const nodes = inside.value?.nodes ?? [];
  const picked = pickedNode.value;
  const index = picked ? nodes.findIndex((node) => sameNode(node, picked)) : -1;
  if (index >= 0) return index;
  const head = indexedPair.value?.head;
  return Math.max(
    0,
    nodes.findIndex((it) => it.kind === "mention" && it.entity === head),
  );
});

export const heatSource = computed(() => {
  if (inside.value && inside.value.cMsa.length > 0) return "node";
  return whatIf.value ? "masked" : "pair";
});

export const heatmap = computed(() => {
  if (inside.value && heatSource.value === "node") {
    const words = wordWeights(inside.value, { ...viewpoint.value, node: shownNode.value });
    const clues = heaviestWords(words, false).slice(0, LISTED_NODE_WORDS);
    return heatmapOf({ passage: inside.value.passage, words, clues }, withMentions.value);
  }
  const shown = whatIf.value ?? explanation.value;
  if (!shown?.passage) return null;
  return heatmapOf({ ...shown, passage: shown.passage }, withMentions.value);
});

/** A fact's own evidence, which a person may have marked, or else the model's for the pair. */
export const evidence = computed(() => fact.value?.evidence ?? explanation.value?.evidence ?? []);
