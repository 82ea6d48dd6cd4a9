import type { Explanation, Extraction, Pair, Span, Word } from "../document";
import { heat, scaleEnd } from "../heat";
import { overlaps, partition } from "../spans";
import type { Store } from "../state";
import { byId, el, fill } from "./dom";

interface Mention extends Span {
  entity: number;
  type: string;
}

/** The text with its entities, and over it the chosen pair's heatmap (the paper's Figure 5). */
export function mountText(store: Store): void {
  const box = byId("text", HTMLElement);
  let view: TextView | null = null;

  store.watch(["extraction"], ({ extraction }) => {
    view = extraction && new TextView(extraction);
    fill(box, view?.nodes ?? []);
  });

  store.watch(["pair", "explanation"], ({ pair, explanation }) => {
    view?.paint(pair, explanation);
    if (explanation) reveal(box, box.querySelector(".evidence") ?? box.querySelector(".word"));
  });
}

/** Scrolls the box alone: `scrollIntoView` would move the page under the reader's pointer too. */
function reveal(box: HTMLElement, target: Element | null): void {
  if (!target) return;
  const [outer, inner] = [box.getBoundingClientRect(), target.getBoundingClientRect()];
  if (inner.top >= outer.top && inner.bottom <= outer.bottom) return;
  box.scrollTop += inner.top - outer.top - outer.height / 4;
}

/** Sentences hold mentions, which hold words. The nodes' text is exactly the input. */
class TextView {
  readonly nodes: (Node | string)[];
  readonly #text: string;
  readonly #mentions: Mention[];
  readonly #sentences: (Span & { element: HTMLElement })[];
  /** Only these sentences differ from plain text, so a new pair costs a passage, not the whole. */
  #painted = new Set<Span>();

  constructor({ text, sentences, entities }: Extraction) {
    this.#text = text;
    this.#mentions = entities
      .flatMap(({ type, mentions }, entity) => mentions.map((span) => ({ ...span, entity, type })))
      .sort((a, b) => a.start - b.start);
    this.#sentences = sentences.map((span) => ({ ...span, element: el("span") }));
    for (const span of this.#sentences) fill(span.element, this.#sentence(span, null, [], 1));
    this.nodes = partition({ start: 0, end: text.length }, this.#sentences).map(
      (piece) => piece.owner?.element ?? this.#slice(piece),
    );
  }

  paint(pair: Pair | null, explanation: Explanation | null): void {
    const { passage = null, words = [], evidence = [] } = explanation ?? {};
    const end = scaleEnd(words);
    const ofPair = this.#mentions.filter((mention) => roleOf(mention, pair));
    const before = this.#painted;
    this.#painted = new Set();

    this.#sentences.forEach((sentence, index) => {
      const inPassage = passage !== null && overlaps(sentence, passage);
      const marked = inPassage || partition(sentence, ofPair).some((piece) => piece.owner);
      if (marked) this.#painted.add(sentence);
      else if (!before.has(sentence)) return;
      sentence.element.classList.toggle("evidence", evidence.includes(index));
      fill(sentence.element, this.#sentence(sentence, pair, words, end));
    });
  }

  #sentence(span: Span, pair: Pair | null, words: Word[], end: number): (Node | string)[] {
    return partition(span, this.#mentions).flatMap((piece) => {
      const content = this.#words(piece, words, end);
      if (!piece.owner) return content;
      // Labels are drawn by CSS from these attributes, so that copied text is the input alone.
      const mention = el("span", { class: "mention", "data-type": piece.owner.type }, ...content);
      const role = roleOf(piece.owner, pair);
      if (role) mention.dataset.role = role;
      return [mention];
    });
  }

  #words(span: Span, words: Word[], end: number): (Node | string)[] {
    return partition(span, words).map((piece) => {
      if (!piece.owner) return this.#slice(piece);
      const { weight } = piece.owner;
      const word = el("span", { class: "word", "data-weight": weight }, this.#slice(piece));
      word.style.setProperty("--heat", heat(weight, end).toFixed(3));
      return word;
    });
  }

  #slice({ start, end }: Span): string {
    return this.#text.slice(start, end);
  }
}

function roleOf({ entity }: Mention, pair: Pair | null): "head" | "tail" | null {
  if (entity === pair?.head) return "head";
  return entity === pair?.tail ? "tail" : null;
}
