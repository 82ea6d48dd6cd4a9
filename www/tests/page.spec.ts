import { expect, test, type Page } from "@playwright/test";
import { EXAMPLES } from "../src/examples";
import { read, settled, SHORT_TEXT, shown, submit, theWorker } from "./site";

// Starting the model takes seconds, so the tests share a page.
let page: Page;
const requests: string[] = [];
const errors: string[] = [];

test.beforeAll(async ({ browser }) => {
  const context = await browser.newContext();
  context.on("request", (request) => requests.push(request.url()));
  page = await context.newPage();
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error") errors.push(message.text());
  });
  await page.clock.install();
  await page.goto("./");
  await settled(page);
});

test.afterEach(({ baseURL }) => {
  expect(errors.splice(0)).toEqual([]);
  expect(requests.filter((url) => !url.startsWith(String(baseURL)))).toEqual([]);
});

test.afterAll(() => page.context().close());

test("opens on an example, with its facts and the top fact's heatmap", async () => {
  const { facts, words } = await shown(page);
  expect(facts.length).toBeGreaterThan(2);
  expect(facts).toEqual(facts.toSorted((a, b) => b.score - a.score));
  await expect(page.locator(".fact").first()).toHaveAttribute("aria-current", "true");

  expect(await page.locator("#text").textContent()).toBe(EXAMPLES[0].text);
  expect(words.map((word) => word.text).join("")).toBe(EXAMPLES[0].text.replaceAll(" ", ""));
  expect(words.reduce((sum, word) => sum + word.weight, 0)).toBeCloseTo(1, 3);
  for (const mark of [".evidence", "[data-role=head]", "[data-role=tail]", ".clue", ".ramp"]) {
    await expect(page.locator(mark).first()).toBeVisible();
  }
});

test("says why it runs on the CPU", async () => {
  await expect(page.locator("#backend")).toHaveText(
    /^On the CPU · .*(no|software) (WebGPU|adapter)/,
  );
});

test("the arrow keys choose another fact, and a word gives its weight on hover", async () => {
  await page.locator(".fact").first().press("ArrowDown");
  await settled(page);
  const second = page.locator(".fact").nth(1);
  await expect(second).toBeFocused();
  const relation = await second.getAttribute("data-relation");
  await expect(page.locator(".score").first()).toHaveAttribute("data-relation", relation ?? "");

  const word = page.locator("#text .word").first();
  await word.hover();
  const percent = parseFloat(await page.getByRole("tooltip").innerText());
  expect(percent / 100 / Number(await word.getAttribute("data-weight"))).toBeCloseTo(1, 1);
});

test("fits a narrow screen", async () => {
  await page.setViewportSize({ width: 360, height: 740 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
  await page.setViewportSize({ width: 1280, height: 900 });
});

test("finds a place of birth in pasted text, and not the other way round", async () => {
  await read(page, SHORT_TEXT);
  const fact = page.getByRole("button", { name: "Ada Berg place of birth Oslo" });
  await fact.click();
  await settled(page);
  await expect(page.locator("[data-role=head]")).toHaveText("Ada Berg");
  await expect(page.locator(".evidence")).toHaveText(SHORT_TEXT);
  expect((await page.locator(".clue").allTextContents()).sort()).toEqual([
    ".",
    "born",
    "in",
    "was",
  ]);

  await page.getByRole("combobox", { name: "Head" }).selectOption("Oslo");
  await settled(page);
  await expect(page.locator("[data-role=head]")).toHaveText("Oslo");
  await expect(page.locator("[data-role=tail]")).toHaveText("Ada Berg");
  await expect(page.locator("#verdict")).toContainText("No fact from head to tail");
  await expect(page.locator("#text .word")).toHaveCount(7);
});

test("markup stays text, and emoji shift no offset", async () => {
  const text = `😀👩‍🔬 <b>bold</b> &amp; <img src="x">.\n\n${SHORT_TEXT}`;
  await read(page, text);
  expect(await page.locator("#text").textContent()).toBe(text);
  await expect(page.locator("#text :not(span)")).toHaveCount(0);
  const mentions = await page.locator(".mention").allTextContents();
  expect(mentions.slice(-2)).toEqual(["Ada Berg", "Oslo"]);
  const words = (await shown(page)).words.map((word) => word.text);
  expect(words.slice(-7)).toEqual(["Ada", "Berg", "was", "born", "in", "Oslo", "."]);
});

test("empty text, no entity and one entity get plain answers", async () => {
  await submit(page, " \n");
  await expect(page.getByRole("status")).toContainText("There is no text to read");
  await expect(page.locator("#results")).toBeHidden();

  await read(page, "It was raining, and so we stayed inside.");
  await expect(page.getByText("No entity was found")).toBeVisible();

  await read(page, "It was raining in Oslo.");
  await expect(page.getByText("Only one entity was found")).toBeVisible();
  await expect(page.locator(".mention")).toHaveText(["Oslo"]);
  await expect(page.locator("#pair")).toBeHidden();
});

test("text in another language gets a notice", async () => {
  await read(
    page,
    "Ada Berg wurde in Oslo geboren und lebte später viele Jahre mit ihrer Familie.",
  );
  await expect(page.getByRole("status")).toContainText("the model reads only English");
});

test("a long text is read to its end, and entities far apart are not called unrelated", async () => {
  const filler = "It was raining, and so we stayed inside. ".repeat(130);
  await read(page, `${SHORT_TEXT} ${filler}It was raining in Paris.`);
  await page.getByRole("combobox", { name: "Head" }).selectOption("Ada Berg");
  await page.getByRole("combobox", { name: "Tail" }).selectOption("Paris");
  await settled(page);
  await expect(page.locator("#verdict")).toContainText("too far apart to score");
  await expect(page.locator("[data-role=tail]")).toHaveText("Paris");
  await expect(page.locator("#text .word")).toHaveCount(0);
  await expect(page.locator("#key")).toBeHidden();
});

test("long work shows progress and can be stopped", async () => {
  await submit(page, `${EXAMPLES[1].text}\n`.repeat(200));
  await expect(page.locator("#amount")).toHaveText(/^\d+ of \d+$/);
  await page.getByRole("button", { name: "Stop" }).click();
  await settled(page, "stopped");

  await read(page, SHORT_TEXT);
  await expect(page.locator("#text")).toHaveText(SHORT_TEXT);
});

test("a silent worker ends in a message, and a retry reads the same text", async () => {
  await theWorker(page).evaluate(() => {
    self.postMessage = () => undefined;
  });
  await submit(page, SHORT_TEXT);
  await expect(page.getByRole("status")).toHaveText("Finding entities");
  await page.clock.runFor("03:00");
  await settled(page, "error");
  await expect(page.getByRole("status")).toContainText("stopped answering");
  await expect(page.getByRole("textbox")).toHaveValue(SHORT_TEXT);

  await page.getByRole("button", { name: "Try again" }).click();
  await settled(page);
  await expect(page.locator("#text")).toHaveText(SHORT_TEXT);
});
