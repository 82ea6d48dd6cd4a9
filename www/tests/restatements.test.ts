/** Each fact is shown once, by the links that the engine gives between facts. */

import { expect, test } from "@playwright/test";
import type { Extraction } from "../src/json.generated";
import { newDoc, predictionOf } from "../src/work/doc";
import { toFile } from "../src/work/exchange";
import { loadState, MODEL_ID } from "./headless/load";

const TEXT = "Oslo is the capital of Norway.";

function place(name: string) {
  const start = TEXT.indexOf(name);
  return { name, type: "LOC", mentions: [{ start, end: start + name.length, text: name }] };
}

function fact(head: number, relation: string, score: number) {
  const passage = { start: 0, end: TEXT.length };
  return {
    head,
    tail: 1 - head,
    relation,
    label: relation,
    score,
    status: "predicted" as const,
    passage,
    evidence: [],
    clues: [],
  };
}

/** "Capital of" says what "lies within" and its inverse say. */
const EXTRACTION: Extraction = {
  id: "text",
  text: TEXT,
  sentences: [{ start: 0, end: TEXT.length }],
  entities: [place("Oslo"), place("Norway")],
  relations: [fact(0, "P131", 0.95), fact(1, "P150", 0.9), fact(0, "P1376", 0.8)],
  restatements: [[2], [0, 2], []],
};

let page: Awaited<ReturnType<typeof loadState>>;

test.beforeAll(async () => {
  page = await loadState();
});

function open(extraction: Extraction): void {
  page.setWorkbenchOpen(false);
  page.showRestatements.value = false;
  // A saved prediction is a structured clone.
  const prediction = structuredClone(predictionOf(extraction, MODEL_ID, null));
  page.openScratch(newDoc("text", TEXT), prediction);
}

function visible(): string[] {
  return page.visibleFacts.value.map(({ relation }) => relation);
}

test("a restated fact is left out until it is asked for, but the workbench and exports have all", () => {
  open(EXTRACTION);
  expect(visible()).toEqual(["P1376"]);
  expect(page.fact.value?.relation).toBe("P1376");
  const doc = page.doc.value;
  expect(doc && toFile(doc, page.prediction.value, 0.5).relations).toHaveLength(3);
  page.showRestatements.value = true;
  expect(visible()).toHaveLength(3);
  page.showRestatements.value = false;
  page.setWorkbenchOpen(true);
  expect(visible()).toHaveLength(3);
});

test("a fact under the threshold hides nothing", () => {
  open({ ...EXTRACTION, relations: EXTRACTION.relations.with(2, fact(0, "P1376", 0.3)) });
  expect(visible()).toEqual(["P131"]);
});

test("a rejected fact hides nothing, and an accepted one is never hidden", () => {
  open(EXTRACTION);
  const [, capital, inverse] = page.facts.value;
  if (capital) page.toggleVerdict(capital, "rejected");
  expect(visible()).toEqual(["P131", "P1376"]);
  if (inverse) page.toggleVerdict(inverse, "confirmed");
  expect(visible()).toEqual(["P131", "P1376", "P150"]);
});

test("with no links from the engine, every fact is shown", () => {
  open({ ...EXTRACTION, restatements: [] });
  expect(visible()).toHaveLength(3);
});
