import { expect, test } from "@playwright/test";
import fc from "fast-check";
import { heat, heatmapOf } from "../src/heat";
import { fragmentOf, readFragment } from "../src/link";
import { phraseOf, searchTermsOf } from "../src/phrases";
import { nest, partition, type Nested } from "../src/spans";
import { moveEdge, snap } from "../src/words";

const RUNS = { seed: 1, numRuns: 200 };

test("a partition covers its range and clips the spans that cross its ends", () => {
  const spans = [
    [0, 1],
    [2, 5],
    [5, 6],
    [8, 12],
    [13, 14],
  ].map(([start = 0, end = 0]) => ({ start, end }));
  expect(partition({ start: 3, end: 10 }, spans)).toEqual([
    { start: 3, end: 5, owner: spans[1] },
    { start: 5, end: 6, owner: spans[2] },
    { start: 6, end: 8, owner: null },
    { start: 8, end: 10, owner: spans[3] },
  ]);
  expect(partition({ start: 14, end: 20 }, spans)).toEqual([{ start: 14, end: 20, owner: null }]);
  expect(partition({ start: 3, end: 3 }, spans)).toEqual([]);
});

test("nesting draws every part of every overlapping span exactly once", () => {
  const span = fc
    .tuple(fc.nat(15), fc.nat(6))
    .map(([start, more]) => ({ start, end: start + more + 1 }));
  const range = { start: 0, end: 30 };
  const draws = (spans: (typeof range)[]) => {
    const drawn = new Map(spans.map((it) => [it, 0]));
    const draw = (within: typeof range, trees: Nested<typeof range>[]) => {
      for (const { start, end, owner: tree } of partition(within, trees)) {
        if (!tree) continue;
        drawn.set(tree.owner, (drawn.get(tree.owner) ?? 0) + end - start);
        draw(tree, tree.children);
      }
    };
    draw(range, nest(range, spans));
    return spans.every((it) => drawn.get(it) === it.end - it.start);
  };
  fc.assert(fc.property(fc.array(span), draws), RUNS);
});

test("a selection snaps to words, and its edges move by them", () => {
  const text = "😀 Berg's  red canoe.";
  const quote = (span: { start: number; end: number } | null) =>
    span && text.slice(span.start, span.end);
  const berg = { start: 3, end: 7 };
  expect(quote(snap(text, { start: 4, end: 5 }))).toBe("Berg");
  expect(quote(snap(text, { start: 9, end: 13 }, true))).toBe("re");
  expect(snap(text, { start: 9, end: 11 })).toBeNull();
  expect(quote(moveEdge(text, berg, "end", 1))).toBe("Berg's");
  expect(quote(moveEdge(text, berg, "start", -1))).toBe("😀 Berg");
  expect([moveEdge(text, berg, "start", 1), moveEdge(text, berg, "end", -1)]).toEqual([null, null]);
});

/** The first word is a mention. */
function heats(withMentions: boolean, ...weights: number[]): number[] {
  const words = weights.map((weight, i) => ({
    start: i,
    end: i + 1,
    text: "a",
    weight,
    in_mention: !i,
  }));
  const map = heatmapOf(
    { passage: { start: 0, end: words.length }, words, clues: [] },
    withMentions,
  );
  return words.map((word) => heat(map, word));
}

test("the heat scale ends at the heaviest word that is coloured", () => {
  expect(heats(false, 0.6, 0.3, 0.075, 0.025).slice(0, 3)).toEqual([0, 1, 0.25]);
  expect(heats(true, 0.6, 0.3, 0.075, 0.025).slice(0, 3)).toEqual([1, 0.5, 0.125]);
});

test("the heat scale does not make much of clue words that weigh next to nothing", () => {
  expect(Math.max(...heats(false, 0.997, 0.001, 0.001, 0.001))).toBeLessThan(0.01);
});

test("a link gives back any text", async () => {
  const survives = async (text: string) => {
    const fragment = await fragmentOf({ text, sentences: [], entities: null });
    return /^#[\w=.-]+$/.test(fragment) && (await readFragment(fragment)).text === text;
  };
  await fc.assert(fc.asyncProperty(fc.string({ unit: "binary" }), survives), {
    ...RUNS,
    numRuns: 50,
  });
});

test("a link that inflates too far, or names a span outside its text, is refused", async () => {
  const entities = [{ type: "PER", mentions: [{ start: 0, end: 9 }] }];
  for (const shared of [
    { text: "a".repeat(5e6), entities: null },
    { text: "Ada", entities },
  ]) {
    await expect(readFragment(await fragmentOf({ ...shared, sentences: [] }))).rejects.toThrow(
      "damaged",
    );
  }
});

test("phrases and aliases come from the schema, and a day takes “on”", () => {
  const born = (tail: string) => phraseOf("P569", "date of birth", tail);
  for (const tail of ["4 May 1931", "May 4, 1931"]) expect(born(tail)).toBe("was born on");
  for (const tail of ["May 1931", "Area 51"]) expect(born(tail)).toBe("was born in");
  expect(phraseOf("constructor", "built by")).toBe("built by");
  expect(searchTermsOf("P19")).toContain("birthplace");
});
