/** A heatmap as a figure for a paper: dark on white, whatever the page's theme. */

import type { Span } from "../document";
import { percent } from "../format";
import { heat, type Heatmap } from "../heat";
import { contains } from "../spans";

export interface Figure {
  title: string;
  /** What the scale measures. */
  caption: string;
  text: string;
  heatmap: Heatmap;
  pairMentions: Span[];
  masked: Span[];
}

const [WIDTH, MARGIN, LINE, SIZE] = [720, 20, 30, 16];
const FAMILY = '"Times New Roman", "Liberation Serif", Times, serif';
const [INK, MUTED, HOT] = ["#1d2330", "#555b68", "#fda829"];
const PNG_SCALE = 3;

type Attributes = Record<string, string | number>;

function node(tag: string, attributes: Attributes, ...children: (Node | string)[]): Element {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(typeof value === "number" ? +value.toFixed(3) : value));
  }
  // XML cannot hold most control characters.
  const legal = (text: string) => text.replace(/[\p{Cc}\uFFFE\uFFFF]/gu, "\uFFFD");
  element.append(...children.map((child) => (typeof child === "string" ? legal(child) : child)));
  return element;
}

/** Places words from left to right, in lines. */
class Typesetter {
  readonly #pen = document.createElement("canvas").getContext("2d");
  #x = MARGIN;
  y = MARGIN + SIZE;

  place(word: string, spaced: boolean, weight = "normal"): { x: number; y: number; width: number } {
    if (!this.#pen) throw new Error("This browser cannot measure text.");
    this.#pen.font = `${weight} ${SIZE}px ${FAMILY}`;
    const width = Math.min(this.#pen.measureText(word).width, WIDTH - 2 * MARGIN);
    if (spaced && this.#x > MARGIN) this.#x += SIZE * 0.35;
    // Punctuation may hang in the margin, so as not to start a line.
    if (this.#x + width > WIDTH - (spaced ? MARGIN : MARGIN / 3)) this.newLine();
    const x = this.#x;
    this.#x += width;
    return { x, y: this.y, width };
  }

  newLine(gap = LINE): void {
    this.#x = MARGIN;
    this.y += gap;
  }
}

function toSvg({ title, caption, text, heatmap, pairMentions, masked }: Figure): Element {
  const setter = new Typesetter();
  const [back, front]: [Element[], Element[]] = [[], []];
  // `textLength` holds each word in its place, whichever font the reader has.
  const write = (word: string, spaced: boolean, weight: string, more: Attributes = {}) => {
    const { x, y, width } = setter.place(word, spaced, weight);
    front.push(node("text", { x, y, textLength: width, "font-weight": weight, ...more }, word));
    return { x, y, width };
  };
  for (const word of title.split(/\s+/)) write(word, true, "bold");
  setter.newLine(LINE * 1.25);

  let last: Span | undefined;
  for (const word of heatmap.words) {
    const gap = text.slice(last?.end ?? word.start, word.start);
    if (/\n\s*\n/.test(gap)) setter.newLine();
    last = word;
    const within = (spans: Span[]) => spans.some((span) => contains(span, word));
    const strike: Attributes = within(masked) ? { "text-decoration": "line-through" } : {};
    const weight = within(pairMentions) ? "bold" : "normal";
    const { x, y, width } = write(word.text, gap !== "", weight, strike);
    const box = { x: x - 1.5, y: y - SIZE, width: width + 3, height: SIZE * 1.4, rx: 3 };
    const paint = { fill: HOT, "fill-opacity": heat(heatmap, word) };
    back.push(node("rect", { ...box, ...paint }, node("title", {}, percent(word.weight, 3))));
    if (word.in_mention)
      back.push(node("rect", { ...box, y: y + 5, height: 1, rx: 0, fill: MUTED }));
  }

  setter.newLine(LINE * 1.4);
  const { y } = setter;
  const note = (x: number, at: number, words: string) =>
    node("text", { x, y: at, "font-size": 13, fill: MUTED }, words);
  const stops = [
    node("stop", { offset: 0, "stop-color": "#fff" }),
    node("stop", { offset: 1, "stop-color": HOT }),
  ];
  const mentions = heatmap.withMentions ? "underlined" : "underlined and left uncoloured";
  const height = Math.ceil(y + 20 + MARGIN);
  return node(
    "svg",
    {
      width: WIDTH,
      height,
      viewBox: `0 0 ${WIDTH} ${height}`,
      "font-family": FAMILY,
      "font-size": SIZE,
      fill: INK,
    },
    node("title", {}, title),
    node("defs", {}, node("linearGradient", { id: "ramp" }, ...stops)),
    node("rect", { width: WIDTH, height, fill: "#fff" }),
    node("g", {}, ...back),
    node("g", {}, ...front),
    note(MARGIN, y, "0%"),
    node("rect", {
      x: MARGIN + 24,
      y: y - 10,
      width: 140,
      height: 11,
      fill: "url(#ramp)",
      stroke: "#ccc",
    }),
    note(MARGIN + 170, y, `${percent(heatmap.scaleEnd)} · ${caption}`),
    note(MARGIN, y + 20, `Mentions are ${mentions}. The pair’s are bold.`),
  );
}

export function svgFile(figure: Figure): Blob {
  return new Blob([new XMLSerializer().serializeToString(toSvg(figure))], {
    type: "image/svg+xml",
  });
}

export async function pngFile(figure: Figure): Promise<Blob> {
  const image = new Image();
  image.src = URL.createObjectURL(svgFile(figure));
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const canvas = new OffscreenCanvas(image.width * PNG_SCALE, image.height * PNG_SCALE);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/png" });
}
