/** Reading a text, and the views of its facts. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { EXAMPLES } from "../src/examples";
import {
  choosePair,
  downloaded,
  factRow,
  LIFE,
  mention,
  MODEL_URL,
  modelInfo,
  openWith,
  openWorkbench,
  press,
  read,
} from "./site";
import { settled, SHORT_TEXT, shown, showTab, submit, test, theWorker } from "./site";

test("the first screen has the model's own result while the model still downloads", async ({
  page,
  browser,
}) => {
  await page.route(MODEL_URL, () => undefined);
  await page.goto("./");
  await expect(page.locator("#message")).toHaveText("Downloading the model");
  await expect(page.getByText("Finds the facts in an English text")).toBeInViewport();
  for (const mark of [".fact", ".clue", ".ramp"]) {
    await expect(page.locator(mark).first()).toBeInViewport();
  }
  for (const mark of [".evidence", "[data-role=head]", "[data-role=tail]"]) {
    await expect(page.locator(mark).first()).toBeVisible();
  }
  await openWorkbench(page);
  const prepared = await shown(page);
  expect(prepared.words.map((word) => word.text).join("")).toBe(
    EXAMPLES[0].text.replace(/\s/g, ""),
  );

  // With a space after it, the text is no example, and the model reads it here and now.
  const plain = await browser.newPage({ serviceWorkers: "block" });
  // The build uses the plain runtime, and the other rounds differently.
  await plain.addInitScript(() => (WebAssembly.validate = () => false));
  await openWith(plain, "./", `${EXAMPLES[0].text} `);
  const live = await shown(plain);
  await plain.close();
  expect(live.facts.length).toBeGreaterThan(0);
  expect(prepared).toEqual({
    facts: live.facts.map((fact) => ({ ...fact, score: expect.closeTo(fact.score, 3) })),
    words: live.words.map((word) => ({ ...word, weight: expect.closeTo(word.weight, 3) })),
  });
});

test("facts read as sentences under their entity, and search, filter and threshold narrow them", async ({
  app,
}) => {
  await read(app, LIFE);
  const claims = app.locator(".claim");
  const group = app.locator(".fact-group").first();
  await expect(group.getByRole("heading")).toHaveText("Ada Berg PER");
  await expect(group).toContainText("Ada Berg was born in Oslo");
  const { facts } = await shown(app);

  await app.getByRole("searchbox").fill("berg BORN");
  await expect(claims).toHaveText(["Ada Berg was born in Oslo"]);
  await app.getByRole("searchbox").fill("");
  await app.getByRole("combobox", { name: "Relation", exact: true }).selectOption("P20");
  await expect(claims).toHaveText(["Ada Berg died in Paris"]);
  await app.getByRole("combobox", { name: "Relation", exact: true }).selectOption("");

  await app.getByRole("slider").fill("0.95");
  await expect(claims).toHaveText(
    facts.filter(({ score }) => score > 0.95).map(({ claim }) => claim),
  );
  await app.getByRole("slider").fill("0.05");
  await expect.poll(() => claims.count()).toBeGreaterThanOrEqual(facts.length);
});

test("the graph and the text are linked", async ({ app }) => {
  await read(app, LIFE);
  await showTab(app, "Graph");
  const node = (name: string) => app.locator("#graph").getByRole("button", { name });
  await node("Ada Berg").hover();
  await expect(app.locator("[data-pointed]")).toHaveText(["Ada Berg", "Berg", "Berg"]);
  await node("Ada Berg").click();
  await node("Paris").click();
  await expect(app.locator("#text [data-role=tail]")).toHaveText("Paris");
  await expect(app.locator(".edge-label[data-chosen=true]")).toContainText("died in");

  await mention(app, "Jonas Weber").click();
  await mention(app, "Oslo").click();
  const chosen = () => app.locator(".node[data-chosen=true] text").allTextContents();
  await expect.poll(async () => (await chosen()).sort()).toEqual(["Jonas Weber", "Oslo"]);
});

test("it says which relations the model knows, how often it is right, and where it runs", async ({
  app,
}) => {
  const path = join(import.meta.dirname, "../../models/scores.json");
  const scores = JSON.parse(readFileSync(path, "utf8")) as { news: { shown_p: number } };
  await expect(app.locator("#about")).toContainText(
    `${Math.round(scores.news.shown_p * 100)}% of its facts`,
  );
  await expect(app.locator("#backend")).toHaveText(/^On the CPU · /);
  const { relations } = await modelInfo();
  await press(app, `${relations.length} relations`);
  await expect(app.locator("#relations tbody tr")).toHaveCount(relations.length);
  await app.getByRole("searchbox", { name: "Search relations" }).fill("birthplace");
  await expect(app.locator("#relations tbody tr")).toHaveText([/P19(\d+%|–)\d+%\d+%/]);
  await press(app, "Close");
});

test("a word gives its weight on hover and at the cursor, and mentions can be coloured too", async ({
  app,
}) => {
  await read(app, LIFE);
  await app.locator(".fact").first().press("ArrowDown");
  await expect(app.locator(".fact").nth(1)).toBeFocused();
  await settled(app);
  const word = app.locator("#text .word").first();
  const weight = Number(await word.getAttribute("data-weight"));
  await word.hover();
  expect(parseFloat(await app.getByRole("tooltip").innerText()) / 100 / weight).toBeCloseTo(1, 1);
  await app.locator("#text").press("ArrowRight");
  const [, stated] =
    /([\d.]+)% of the attention/.exec(await app.locator("#selection").innerText()) ?? [];
  expect(Number(stated) / 100 / weight).toBeCloseTo(1, 1);
  await app.keyboard.press("Escape");

  const hottest = (selector: string) =>
    app
      .locator(selector)
      .evaluateAll((words) =>
        Math.max(...words.map((it) => Number(it.style.getPropertyValue("--heat")))),
      );
  expect(await hottest(".mention .word")).toBe(0);
  expect(await hottest(".word")).toBeGreaterThan(0);
  await app.getByRole("switch", { name: "Leave out mentions" }).uncheck();
  expect(await hottest(".mention .word")).toBeGreaterThan(0);
  await app.getByRole("switch", { name: "Leave out mentions" }).check();
});

test("finds a place of birth in pasted text, and not the other way round", async ({ app }) => {
  await read(app, SHORT_TEXT);
  await factRow(app, "Ada Berg was born in Oslo").locator(".fact").click();
  await settled(app);
  await expect(app.locator(".evidence")).toHaveText(SHORT_TEXT);
  expect((await app.locator(".clue").allTextContents()).sort()).toEqual(["born", "in", "was"]);

  await press(app, "Swap head and tail");
  await expect(app.locator("[data-role=head]")).toHaveText("Oslo");
  await expect(app.locator("#verdict")).toContainText("No fact here");
  await expect(app.locator("#text .word")).toHaveCount(7);
});

test("markup stays text on the page and in its figures, and emoji shift no offset", async ({
  app,
}) => {
  const text = `😀👩‍🔬 <b>bold</b> &amp; \u0007<img src="x">.\n\n${SHORT_TEXT}`;
  await read(app, text);
  await expect(app.locator("#text :not(span, .block)")).toHaveCount(0);
  await factRow(app, "Ada Berg was born in Oslo").locator(".fact").click();
  await settled(app);
  const { words } = await shown(app);
  expect(words.slice(-7).map((word) => word.text)).toEqual([
    "Ada",
    "Berg",
    "was",
    "born",
    "in",
    "Oslo",
    ".",
  ]);

  const figure = async () => {
    const { name, content } = await downloaded(app, () => press(app, "Save as SVG"));
    expect(name).toBe("Ada-Berg-was-born-in-Oslo.svg");
    return app.evaluate((source) => {
      const svg = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
      const texts = (selector: string) =>
        Array.from(svg.querySelectorAll(selector), (it) => it.textContent);
      return {
        width: Number(svg.getAttribute("width")),
        markup: texts("b, img, parsererror"),
        text: texts("text").join(""),
        underlined: texts("[text-decoration~=underline]"),
        struck: texts("[text-decoration~=line-through]"),
      };
    }, content.toString());
  };
  const plain = await figure();
  expect(plain).toMatchObject({ markup: [], underlined: ["Ada", "Berg", "Oslo"], struck: [] });
  expect(plain.text).toMatch(/place of birth [01]\.\d\d/);
  // The model skips tags, and the figure draws only the words that it read.
  expect(plain.text).toContain("bold&amp;");

  await app.locator("#text .word", { hasText: "born" }).click();
  await press(app, "Mask");
  await press(app, "Clear the selection");
  expect((await figure()).struck).toEqual(["born"]);
  const { content } = await downloaded(app, () => press(app, "Save as PNG"));
  expect(content.toString("latin1", 1, 4)).toBe("PNG");
  expect(content.readUInt32BE(16)).toBe(3 * plain.width);
});

test("the content security policy allows no inline script and no other origin, in a worker too", async ({
  page,
}) => {
  await page.goto("./");
  await settled(page);
  const policy = await page
    .locator("meta[http-equiv=Content-Security-Policy]")
    .getAttribute("content");
  expect(policy).toContain("default-src 'none'");
  const sources = new Set(policy?.split(";").flatMap((rule) => rule.trim().split(" ").slice(1)));
  expect([...sources].sort()).toEqual(["'none'", "'self'", "'wasm-unsafe-eval'", "blob:"]);

  // Without the policy, a data: URL can be fetched, and it needs no server.
  const fetched = theWorker(page).evaluate(() =>
    fetch("data:,").then(
      () => "fetched",
      () => "refused",
    ),
  );
  expect(await fetched).toBe("refused");
});

test("a link carries the text, corrected entities and the pair, and a damaged one is refused", async ({
  app,
}) => {
  const text = `😀 ${SHORT_TEXT} She moved to Paris.`;
  await read(app, text);
  const follow = async () => {
    const before = await shown(app);
    // The last link's notice may still be showing, so only the clipboard tells that this one is there.
    await app.evaluate(() => navigator.clipboard.writeText("nothing"));
    await press(app, "Copy link");
    await expect(app.locator("#notice")).toContainText("Link copied");
    const clipboard = () => app.evaluate(() => navigator.clipboard.readText());
    await expect.poll(clipboard).toContain("#");
    const link = await clipboard();
    await press(app, "A river");
    await expect(app.locator("#text")).toContainText("Tarrow");
    await app.goto(link);
    await expect(app.locator("#input")).toHaveValue(text);
    await expect(app.locator("#head")).toContainText("Paris");
    await settled(app);
    expect(await shown(app)).toEqual(before);
    return link;
  };
  await choosePair(app, "Paris", "Oslo");
  await follow();
  await app.locator(".mention", { hasText: "Paris" }).click();
  await press(app, "ORG");
  await app.keyboard.press("Escape");
  await settled(app);
  const link = await follow();
  await expect(app.locator(".mention", { hasText: "Paris" })).toHaveAttribute("data-type", "ORG");

  await app.goto(link.slice(0, -20));
  await expect(app.locator("#notice")).toContainText("This link is damaged");
  await expect(app.locator("#text")).toHaveText(text);
});

test("empty, huge, foreign and entity-less text get plain answers", async ({ app }) => {
  await submit(app, " \n");
  await expect(app.getByRole("alert")).toContainText("There is no text to read");
  await read(app, "It was raining, and so we stayed inside.");
  await expect(app.getByText("No entity was found")).toBeVisible();

  await read(app, "It was raining in Oslo.");
  await expect(app.getByText("Only one entity was found")).toBeVisible();
  await expect(app.locator("#pair")).toBeHidden();

  await read(app, "Ada Berg wurde in Oslo geboren und lebte später viele Jahre mit ihrer Familie.");
  await expect(app.locator("#message")).toContainText("the model reads only English");

  await app.locator("#input").evaluate((input: HTMLTextAreaElement) => {
    input.hidden = true;
    input.value = "語".repeat(700_000);
    input.dispatchEvent(new Event("input"));
    input.form?.requestSubmit();
  });
  await expect(app.getByRole("alert")).toContainText("over the limit of 2 MB");
  await app.locator("#input").evaluate((input: HTMLTextAreaElement) => {
    input.value = "";
    input.dispatchEvent(new Event("input"));
    input.hidden = false;
  });
});

test("a text that the engine refuses ends in a message, and the same worker reads the next", async ({
  app,
}) => {
  const starts = () => app.evaluate(() => window.asked.filter((it) => it === "start").length);
  const before = await starts();
  // The page checks a text before it sends it, so only a damaged request reaches the engine.
  await app.evaluate(() => {
    const post = Reflect.get(Worker.prototype, "postMessage") as (request: object) => void;
    Worker.prototype.postMessage = function (request: object) {
      Worker.prototype.postMessage = post;
      post.call(this, { ...request, input: "{" });
    };
  });
  await submit(app, SHORT_TEXT);
  await expect(app.locator("#status")).toHaveAttribute("data-state", "error");
  await press(app, "Try again");
  await expect(factRow(app, "was born in Oslo")).toBeVisible();
  expect(await starts()).toBe(before);
});

test("a long text is read to its end, and entities far apart are not called unrelated", async ({
  app,
}) => {
  const filler = "It was raining, and so we stayed inside. ".repeat(130);
  await read(app, `${SHORT_TEXT} ${filler}It was raining in Paris.`);
  await choosePair(app, "Ada Berg", "Paris");
  await expect(app.locator("#verdict")).toContainText("Too far apart to score");
  await expect(app.locator("[data-role=tail]")).toBeInViewport();
  await expect(app.locator("#text .word")).toHaveCount(0);
  await expect(app.locator("#key")).toBeHidden();
});

test("two workers find in a long text what one does, and the second then ends", async ({
  page,
}) => {
  await page.addInitScript(() => {
    Object.defineProperty(navigator, "hardwareConcurrency", { value: 2 });
  });
  const sentence = (year: number) => `In ${year}, after a long and quiet winter, ${SHORT_TEXT}`;
  const text = Array.from({ length: 110 }, (_, index) => sentence(1900 + index)).join(" ");
  let started = 0;
  page.on("worker", () => started++);
  const found = [];
  for (const workers of [1, 2]) {
    await page.goto(`./?backend=cpu&workers=${workers}`);
    await settled(page);
    const before = started;
    await read(page, text);
    expect(started - before).toBe(workers - 1);
    await expect.poll(() => page.workers().length).toBe(1);
    found.push(await shown(page));
    await read(page, SHORT_TEXT);
  }
  expect(found[0]?.facts).not.toEqual([]);
  expect(found[1]).toEqual(found[0]);
});

test("long work shows progress, lets a person type, and can be stopped", async ({ app }) => {
  await submit(app, `${LIFE}\n`.repeat(700));
  await expect(app.locator("#amount")).toHaveText(/^\d+ of \d+$/);
  await app.getByRole("searchbox").pressSequentially("typed");
  await expect(app.getByRole("searchbox")).toHaveValue("typed");
  await press(app, "Stop");
  await settled(app, "stopped");

  await read(app, SHORT_TEXT);
  await expect(app.locator(".fact").first()).toBeVisible();
});

test("a silent worker ends in a message, and a retry reads the same text", async ({ page }) => {
  await page.clock.install();
  await page.goto("./");
  await settled(page);
  await theWorker(page).evaluate(() => {
    self.postMessage = () => undefined;
  });
  await submit(page, SHORT_TEXT);
  await expect(page.locator("#message")).toHaveText("Finding facts");
  await page.clock.runFor("03:00");
  await settled(page, "error");
  await expect(page.locator("#message")).toContainText("stopped answering");

  await press(page, "Try again");
  await settled(page);
  await expect(factRow(page, SHORT_TEXT.slice(0, -1))).toBeVisible();
});
