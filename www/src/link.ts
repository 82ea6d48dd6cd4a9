/** Encodes a text and a pair in an address's fragment, which no browser sends to a server. */

import type { Span } from "./json.generated";
import type { Readable } from "./engine/input";

const PREFIX = "#share=1.";
const MAX_LINK_LENGTH = 100_000;
/** A short link could otherwise inflate to fill the memory. */
const MAX_INFLATED_BYTES = 4_000_000;

/** A pair is named by a mention of each entity, since entity indices may differ between back ends. */
export interface LinkedPair {
  head: Span;
  tail: Span;
  relation?: string;
}

export interface Shared extends Readable {
  pair?: LinkedPair;
}

export async function fragmentOf(shared: Shared): Promise<string> {
  const stream = new Blob([JSON.stringify(shared)]).stream();
  const packed = new Response(stream.pipeThrough(new CompressionStream("deflate")));
  const bytes = new Uint8Array(await packed.arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  if (base64.length > MAX_LINK_LENGTH) {
    throw new Error("This text is too long for a link. Export it as a file instead.");
  }
  return PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export function isShared(fragment: string): boolean {
  return fragment.startsWith("#share=");
}

export async function readFragment(fragment: string): Promise<Shared> {
  try {
    if (!fragment.startsWith(PREFIX)) throw new Error("it is of another version");
    const base64 = fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
    const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
    let size = 0;
    const limit = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, output) {
        size += chunk.length;
        if (size > MAX_INFLATED_BYTES) throw new Error("it holds too much");
        output.enqueue(chunk);
      },
    });
    const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return validated((await new Response(inflated.pipeThrough(limit)).json()) as Shared);
  } catch (cause) {
    throw new Error("This link is damaged or cut short, so it was not opened.", { cause });
  }
}

/** Anyone can write a link. This throws if any part of it has the wrong shape. */
function validated({ text, sentences, entities, pair }: Shared): Shared {
  const string = (value: unknown): string => {
    if (typeof value !== "string") throw new Error("a string is missing");
    return value;
  };
  const span = ({ start, end }: Span): Span => {
    const whole = Number.isInteger(start) && Number.isInteger(end);
    if (!whole || start < 0 || start >= end || end > text.length) throw new Error("a bad span");
    return { start, end };
  };
  if (entities?.some(({ mentions }) => mentions.length === 0)) throw new Error("no mention");
  if (sentences.some(({ start }, index) => start < (sentences[index - 1]?.end ?? 0))) {
    throw new Error("the sentences overlap");
  }
  return {
    text: string(text),
    sentences: sentences.map(span),
    entities:
      entities?.map((it) => ({ type: string(it.type), mentions: it.mentions.map(span) })) ?? null,
    pair: pair && {
      head: span(pair.head),
      tail: span(pair.tail),
      relation: pair.relation === undefined ? undefined : string(pair.relation),
    },
  };
}
