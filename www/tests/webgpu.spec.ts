import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test, type Page } from "@playwright/test";
import type { Extraction } from "../src/json.generated";
import { phraseOf } from "../src/phrases";
import { loadPackage } from "./package";
import { findProgram } from "./programs";
import { openWith, press, read, settled, SHORT_TEXT, shown, theWorker, type Shown } from "./site";

const ROOT = join(import.meta.dirname, "../..");
/** A software adapter is too slow for documents of real size with any larger model. */
const TINY_MODEL = "tests/fixtures/released/released.ncdre";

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

test("WebGPU agrees with the CPU, which does short work with no driver", async ({
  page: other,
}) => {
  await openWith(other, "./", SHORT_TEXT);
  expect(await other.locator("#backend").innerText()).toMatch(/^On the CPU · a GPU is tried/);
  expect(other.workers()).toHaveLength(1);
  expectAgreement(onGpu, await shown(other), INT8_TOLERANCE);
});

test("WebGPU agrees with the native command", () => {
  expectAgreement(onGpu, native(SHORT_TEXT), F32_TOLERANCE);
});

/**
 * The device is private to the engine, so it is caught as the engine next gives it work. That this
 * ever happens also shows that the engine does compute on the GPU.
 */
function loseDeviceAtWork(): void {
  // eslint-disable-next-line @typescript-eslint/unbound-method -- called with its `this` below
  const { createCommandEncoder } = GPUDevice.prototype;
  GPUDevice.prototype.createCommandEncoder = function (descriptor) {
    this.destroy();
    return createCommandEncoder.call(this, descriptor);
  };
}

test("a device that is lost at work ends in an answer from the CPU", async () => {
  await theWorker(page).evaluate(loseDeviceAtWork);
  const text = "Ada Berg was born in Paris.";
  await read(page, text);
  expect(await page.locator("#backend").innerText()).toMatch(/^On the CPU · WebGPU failed/);
  await expect(page.locator("#input")).toHaveValue(text);
  expectAgreement(await shown(page), native(text), INT8_TOLERANCE);
});

test("the device test compares WebGPU with the CPU, and gives a report to copy", async () => {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.locator("#open-files").setInputFiles(join(ROOT, TINY_MODEL));
  await expect(page.locator("#notice")).toContainText("Now using released.ncdre");
  // This model has no tagger, so it cannot read the open text.
  await settled(page, "error");
  await press(page, "Test this device");
  await expect(page.locator("#device-report")).toHaveAttribute("aria-busy", "false");
  await press(page, "Copy the report");
  await expect(page.getByRole("dialog")).toContainText("Copied.");
  const report = await page.evaluate(() => navigator.clipboard.readText());
  const [cpu, gpu] = report.split("WebGPU: ");
  expect(cpu).toMatch(/512 tokens, 40 entities given: [\d.]+ ms[^]*documents a second/);
  expect(gpu, report).toMatch(/\d dispatches; scores within[^]*WebGPU agrees with the CPU/);
  expect(gpu).not.toMatch(/ ms|a second/);
});

test("the npm package goes on with the CPU when its GPU is lost", async ({ page: host }) => {
  const ncdre = await loadPackage(host, { model: `/${TINY_MODEL}`, backend: "webgpu" });
  const scores = (text?: string) =>
    ncdre.evaluate(async (it, text) => {
      const entities = (it.info.type_pairs?.[0] ?? []).map((type, at) => ({
        type,
        mentions: [{ start: 4 * at, end: 4 * at + 3 }],
      }));
      if (text) await it.extract({ text, entities });
      return (await it.explain(0, 1)).scores.map(({ score }) => score);
    }, text);
  const onGpu = await scores(SHORT_TEXT);
  expect(onGpu).not.toEqual([]);
  expect(await ncdre.evaluate((it) => it.gpuFailure)).toBeUndefined();

  await host.evaluate(loseDeviceAtWork);
  await scores("Eva Lund left.");
  expect(await ncdre.evaluate((it) => it.gpuFailure)).toMatch(/lost|panicked/);
  expect(await scores(SHORT_TEXT)).toEqual(onGpu.map((score) => expect.closeTo(score, 1)));
});
