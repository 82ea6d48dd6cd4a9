import { computed, useSignalEffect } from "@preact/signals";
import { Component } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Span } from "../../json.generated";
import type { Heatmap } from "../../heat";
import { overlaps } from "../../spans";
import { evidence, explanation, heatmap } from "../../state/answers";
import { status } from "../../state/reading";
import { anchor, cursor, masked, masking, pair, pointed, reveal } from "../../state/selection";
import { mentions } from "../../state/text-commands";
import { currentKey, entityByKey, sentences, text } from "../../state/workspace";
import { runShortcut, TEXT_SHORTCUTS } from "../shortcuts";
import { renderBlock, type Mention } from "./Block";
import { blocksOf } from "./blocks";
import { highlight, rangeOf } from "./offsets";
import { onTextClick, useBrowserSelection } from "./pointer";
import { Tooltip } from "./Tooltip";

const numbered = computed(() => sentences.value.map((span, index) => ({ ...span, index })));

const blocks = computed(() =>
  blocksOf(text.value, sentences.value).map((span) => ({
    span,
    mentions: mentions.value.filter((mention) => overlaps(mention, span)),
  })),
);

const busy = computed(() => status.value.kind === "busy");

/** The text with its entities, and over it the heatmap (the paper's Figure 5). */
export function Text() {
  const box = useRef<HTMLDivElement>(null);
  const [map, chosen, first] = [heatmap.value, pair.value, anchor.value];
  const [at, hidden] = [cursor.value, masked.value];
  const cited = evidence.value.flatMap((index) => numbered.value[index] ?? []);
  const target = scrollTarget();

  useBrowserSelection();
  useLayoutEffect(() => box.current?.scrollTo(0, 0), [currentKey.value]);
  useLayoutEffect(() => {
    if (!box.current) return;
    highlight("cursor", box.current, at ? [at] : []);
    highlight("masked", box.current, hidden);
  });
  useLayoutEffect(() => {
    if (box.current && target) scrollTo(box.current, target);
  }, [target?.start, target?.end, chosen?.head, chosen?.tail]);
  // The attributes are set on the DOM nodes directly, since an entity may be in every block of a long text.
  useLayoutEffect(() =>
    mark(box.current, "data-role", { head: chosen?.head, tail: chosen?.tail, anchor: first }),
  );
  useSignalEffect(() => mark(box.current, "data-pointed", { true: pointed.value }));

  return (
    <>
      <div
        ref={box}
        id="text"
        class="text"
        tabIndex={0}
        role="group"
        aria-label="The text. Arrow keys step through its words and mentions."
        aria-busy={busy}
        data-masking={masking.value}
        onKeyDown={(event) => runShortcut(TEXT_SHORTCUTS, event)}
        onClick={onTextClick}
      >
        {blocks.value.map(({ span, mentions }) => (
          <Block
            key={span.start}
            span={span}
            mentions={mentions}
            heatmap={map && overlaps(map.passage, span) ? map : null}
            evidence={cited.filter((it) => overlaps(it, span)).map(({ index }) => index)}
          />
        ))}
      </div>
      <Tooltip />
    </>
  );
}

interface BlockProps {
  span: Span;
  mentions: Mention[];
  heatmap: Heatmap | null;
  evidence: number[];
}

/** A block is drawn again only if its marks change. With `useMemo`, Preact would still walk it. */
class Block extends Component<BlockProps> {
  override shouldComponentUpdate(next: BlockProps) {
    const { span, heatmap, evidence } = this.props;
    return (
      next.span !== span || next.heatmap !== heatmap || next.evidence.join() !== evidence.join()
    );
  }

  override render({ span, ...marks }: BlockProps) {
    return (
      <div class="block" data-start={span.start} style={{ "--letters": span.end - span.start }}>
        {renderBlock(span, { ...marks, text: text.peek(), sentences: numbered.peek() })}
      </div>
    );
  }
}

/** Gives each entity's mentions a value of `attribute`, and returns a function that takes it away. */
function mark(
  box: Element | null,
  attribute: string,
  entities: Record<string, string | null | undefined>,
) {
  const marked = Object.entries(entities).flatMap(([value, key]) => {
    const found = key
      ? [...(box?.querySelectorAll(`[data-entity="${CSS.escape(key)}"]`) ?? [])]
      : [];
    for (const mention of found) mention.setAttribute(attribute, value);
    return found;
  });
  return () => marked.forEach((mention) => mention.removeAttribute(attribute));
}

function scrollTarget(): Span | null {
  if (reveal.value !== "pair") return reveal.value;
  const passage = explanation.value?.passage;
  const tails = entityByKey.value.get(pair.value?.tail ?? "")?.mentions ?? [];
  const cited = evidence.value.flatMap((index) => sentences.value[index] ?? []);
  const within = (spans: Span[]) =>
    tails.find((tail) => spans.some((span) => overlaps(span, tail)));
  return within(cited) ?? within(passage ? [passage] : []) ?? tails[0] ?? null;
}

/** Scrolls the text alone, and only if it has to. */
function scrollTo(box: HTMLElement, span: Span): void {
  const range = rangeOf(box, span);
  if (!range) return;
  const [place, frame] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
  const margin = frame.height / 6;
  if (place.top >= frame.top + margin && place.bottom <= frame.bottom - margin) return;
  box.scrollTop += place.top - frame.top - frame.height * 0.4;
}
