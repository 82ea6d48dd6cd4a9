import { execFileSync } from "node:child_process";
import { expect, test, type Page } from "@playwright/test";
import type { Extraction } from "../src/json.generated";
import { phraseOf } from "../src/phrases";
import { findProgram } from "./programs";
import { openWith, read, SHORT_TEXT, shown, theWorker, type Shown } from "./site";

const F32_TOLERANCE = 1e-3;
/** The CPU path rounds the inputs of its products. */
const INT8_TOLERANCE = 0.05;

// A software adapter is slow to start, so the tests share one page, and the last one breaks it.
let page: Page;
let onGpu: Shown;

test.beforeAll(async ({ browser }) => {
  page = await browser.newPage({ serviceWorkers: "block" });
  await openWith(page, "./?backend=webgpu", SHORT_TEXT);
  expect(await page.locator("#backend").innerText()).toMatch(/^On WebGPU/);
  onGpu = await shown(page);
});

test.afterAll(() => page.close());

function expectAgreement(actual: Shown, expected: Shown, tolerance: number): void {
  // closeTo passes within half of 10 to the minus digits.
  const near = (value: number) => expect.closeTo(value, -Math.log10(2 * tolerance));
  const byClaim = ({ facts }: Shown) => facts.toSorted((a, b) => a.claim.localeCompare(b.claim));
  expect(expected.facts).not.toEqual([]);
  expect(expected.words).not.toEqual([]);
  expect(byClaim(actual)).toEqual(byClaim(expected).map((f) => ({ ...f, score: near(f.score) })));
  expect(actual.words).toEqual(expected.words.map((w) => ({ ...w, weight: near(w.weight) })));
}

/** The native command's answer, as the page would show it. */
function native(text: string): Shown {
  const command = findProgram("NCDRE_BIN", "ncdre");
  const args = ["extract", "--backend", "cpu", "--exact", "--format", "jsonl", "--clues", "all"];
  if (process.env.NCDRE_MODEL) args.push("--model", process.env.NCDRE_MODEL);
  const output = execFileSync(command, [...args, "--text", text], { encoding: "utf8" });
  const { entities = [], relations } = JSON.parse(output) as Extraction;
  const facts = relations.toSorted((a, b) => (b.score ?? 0) - (a.score ?? 0));
  return {
    facts: facts.map(({ head, relation, label, tail, score = NaN }) => ({
      claim: [entities[head]?.name, phraseOf(relation, label), entities[tail]?.name].join(" "),
      score,
    })),
    words: (facts[0]?.clues ?? [])
      .toSorted((a, b) => a.start - b.start)
      .map(({ text, weight }) => ({ text, weight })),
  };
}

test("WebGPU agrees with the CPU, which is preferred to a software adapter", async ({
  page: other,
}) => {
  await openWith(other, "./", SHORT_TEXT);
  expect(await other.locator("#backend").innerText()).toMatch(/^On the CPU.*software adapter/);
  expectAgreement(onGpu, await shown(other), INT8_TOLERANCE);
});

test("WebGPU agrees with the native command", () => {
  expectAgreement(onGpu, native(SHORT_TEXT), F32_TOLERANCE);
});

test("a device that is lost at work ends in an answer from the CPU", async () => {
  // The device is private to the engine, so it is caught as the engine next gives it work. That
  // this ever happens also shows that the engine does compute on the GPU.
  await theWorker(page).evaluate(() => {
    // eslint-disable-next-line @typescript-eslint/unbound-method -- called with its `this` below
    const { createCommandEncoder } = GPUDevice.prototype;
    GPUDevice.prototype.createCommandEncoder = function (descriptor) {
      this.destroy();
      return createCommandEncoder.call(this, descriptor);
    };
  });
  const text = "Ada Berg was born in Paris.";
  await read(page, text);
  expect(await page.locator("#backend").innerText()).toMatch(/^On the CPU · WebGPU failed/);
  await expect(page.locator("#input")).toHaveValue(text);
  expectAgreement(await shown(page), native(text), INT8_TOLERANCE);
});
