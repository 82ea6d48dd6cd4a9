import { expect, test } from "@playwright/test";
import { heat, scaleEnd } from "../src/heat";
import { partition } from "../src/spans";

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

/** The first word is a mention. */
function words(...weights: number[]) {
  return weights.map((weight, i) => ({ start: i, end: i + 1, text: "a", weight, in_mention: !i }));
}

test("the heat scale ends at the heaviest clue word", () => {
  const end = scaleEnd(words(0.6, 0.3, 0.075, 0.025));
  expect([0.6, 0.3, 0.075].map((weight) => heat(weight, end))).toEqual([1, 1, 0.25]);
});

test("the heat scale does not make much of clue words that weigh next to nothing", () => {
  expect(heat(0.001, scaleEnd(words(0.997, 0.001, 0.001, 0.001)))).toBeLessThan(0.01);
});
