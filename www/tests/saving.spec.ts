import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { clearWork, exportAs, exported, factRow, factsIn } from "./site";
import { lines, MODEL_URL, openWorkbench, press, saved, SHORT_TEXT, submit, test } from "./site";

/** The example's facts depend on the model, so they are named by their places in the list. */
const [FIRST, SECOND, THIRD] = [0, 1, 2];
/** Opened as a file, the bundled model counts as a person's own. */
const MODEL_FILE = join(import.meta.dirname, "../../models/bundled.ncdre");

// The example's facts can be judged with no model, which makes these tests quick.
test.beforeEach(({ context }) => context.route(MODEL_URL, () => undefined));

async function visit(page: Page): Promise<Page> {
  await page.goto("./");
  await openWorkbench(page);
  await expect(page.locator(".fact").first()).toBeVisible();
  return page;
}

async function judge(page: Page, fact: number, verdict: string): Promise<void> {
  await press(factRow(page, fact), verdict);
}

function expectStatus(page: Page, fact: number, status: string): Promise<void> {
  return expect(factRow(page, fact)).toHaveAttribute("data-status", status);
}

test("work and a draft survive a reload and a crash, until they are cleared", async ({
  page,
  context,
}) => {
  await visit(page);
  await judge(page, FIRST, "Accept");
  await page.locator("#input").fill("Half a sent");
  await saved(page);
  await page.reload();
  await expectStatus(page, FIRST, "confirmed");
  await expect(page.locator("#input")).toHaveValue("Half a sent");

  await judge(page, SECOND, "Reject");
  await saved(page);
  const session = await context.newCDPSession(page);
  void session.send("Page.crash").catch(() => undefined);
  await page.waitForEvent("crash");
  const next = await visit(await context.newPage());
  await expectStatus(next, SECOND, "rejected");

  // With another text open, "Export first" still offers the work that would go.
  await press(next, "A river");
  await expect(next.locator("#text")).toContainText("Tarrow");
  await press(next, "Clear saved work");
  await press(next, "Export first");
  await expect(next.getByRole("button", { name: "All 1" })).toHaveAttribute("aria-pressed", "true");
  await press(next, "Close");
  await clearWork(next);
  await saved(next);
  await next.reload();
  await expectStatus(next, FIRST, "predicted");
  await expect(next.getByRole("button", { name: "Documents" })).toBeHidden();
});

test("two tabs see each other's work, and are cleared together", async ({ page, context }) => {
  await judge(await visit(page), FIRST, "Accept");
  await saved(page);
  const other = await visit(await context.newPage());
  await judge(other, SECOND, "Reject");
  await expectStatus(page, SECOND, "rejected");
  await judge(page, FIRST, "Reject");
  await expectStatus(other, FIRST, "rejected");

  await clearWork(other);
  await expectStatus(page, SECOND, "predicted");
});

test("a second tab gets the first's model and predictions, and the model is not forgotten", async ({
  page,
  context,
}) => {
  const other = await visit(await context.newPage());
  await visit(page);
  const texts = lines({ text: SHORT_TEXT }, { text: "Jonas Weber was born in Vienna." });
  await page
    .locator("#open-files")
    .setInputFiles({ name: "two.jsonl", mimeType: "", buffer: Buffer.from(texts) });
  await expect(page.locator("#notice")).toContainText("Opened 2 documents");
  await page.locator("#open-files").setInputFiles(MODEL_FILE);
  await expect(page.locator("#notice")).toHaveText("Predicted 1 document.");

  // The other tab has opened neither document, so its facts can only be the first tab's.
  await expect(other.locator("#about")).toContainText("bundled.ncdre knows");
  await saved(page);
  await press(other, "Documents 2");
  await expect(other.getByRole("button", { name: /^Predict/ })).toBeHidden();
  await press(other, "Close");

  await press(page, "Model");
  await page.getByRole("button", { name: /^Back to/ }).click();
  await expect(other.locator("#about")).toContainText("The model knows");
  await saved(page);
  await page.reload();
  await press(page, "Model");
  await press(page, "Use bundled.ncdre");
  await expect(page.locator("#about")).toContainText("bundled.ncdre knows");
});

test("it says when the browser may delete the work, and offers a file", async ({ page }) => {
  await page.addInitScript(() => {
    navigator.storage.persisted = () => Promise.resolve(sessionStorage.promised === "yes");
  });
  await visit(page);
  await page.locator(".fact-list .accept").first().click();
  await expect(page.locator("#saving")).toContainText("the browser may delete it");
  await press(page, "Keep it safe");
  await press(page, "Keep my documents in a file");
  await expect(page.getByRole("button", { name: "Export 1 document" })).toBeVisible();

  await page.evaluate(() => (sessionStorage.promised = "yes"));
  await saved(page);
  await page.reload();
  await expect(page.locator("#saving")).toHaveText("Saved in this browser");
});

test("pasted text is not saved once a visitor says so", async ({ page }) => {
  const stored = async () => {
    await saved(page);
    return page.evaluate(async () => {
      const settle = <T>(request: IDBRequest<T>) =>
        new Promise<T>((resolve) => (request.onsuccess = () => resolve(request.result)));
      const [{ name = "" } = {}] = await indexedDB.databases();
      const database = await settle(indexedDB.open(name));
      const stores = [...database.objectStoreNames].map((store) =>
        settle(database.transaction(store).objectStore(store).getAll()),
      );
      return JSON.stringify(await Promise.all(stores));
    });
  };
  await submit(await visit(page), "A first secret.");
  await expect.poll(stored).toContain("secret");
  await press(page, "Storage");
  await page.getByRole("switch", { name: "Save pasted text" }).uncheck();
  await expect.poll(stored).not.toContain("secret");

  await submit(await visit(page), "A second secret.");
  await expect(page.locator("#text")).toHaveText("A second secret.");
  expect(await stored()).not.toContain("secret");
});

test("a tab that missed another's change overwrites nothing", async ({ page, context }) => {
  await judge(await visit(page), THIRD, "Accept");
  await saved(page);
  const deaf = await context.newPage();
  await deaf.addInitScript(() =>
    Object.defineProperty(BroadcastChannel.prototype, "onmessage", { set: () => undefined }),
  );
  await visit(deaf);
  await judge(page, FIRST, "Reject");
  await saved(page);
  await judge(deaf, SECOND, "Reject");
  await expect(deaf.locator("#notice")).toContainText("Both versions are kept");

  await expect(page.getByRole("button", { name: "Documents 2" })).toBeVisible();
  const rejected = (await exported(page)).map((it) =>
    factsIn(it).filter((fact) => fact.endsWith("rejected")),
  );
  expect(rejected.map((facts) => facts.length)).toEqual([1, 1]);
  expect(rejected[0]).not.toEqual(rejected[1]);
});

test("a failed save is announced, loses nothing, and can be repeated", async ({ page }) => {
  await saved(await visit(page));
  const put = await page.evaluateHandle(() => {
    const sound = Reflect.get(IDBObjectStore.prototype, "put");
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("The disk is full.", "QuotaExceededError");
    };
    return sound;
  });
  await judge(page, FIRST, "Accept");
  await expect(page.locator("#not-saved")).toContainText("not being saved: The disk is full");
  expect((await exported(page)).flatMap(factsIn)).toContainEqual(
    expect.stringMatching(/ confirmed$/),
  );

  await page.evaluate((sound) => void (IDBObjectStore.prototype.put = sound), put);
  await press(page, "Save again");
  await saved(page);
  await page.reload();
  await expectStatus(page, FIRST, "confirmed");
});

test("decisions are saved though the predictions do not fit", async ({ page }) => {
  await saved(await visit(page));
  await page.evaluate(() => {
    IDBObjectStore.prototype.put = new Proxy(Reflect.get(IDBObjectStore.prototype, "put"), {
      apply(put, store: IDBObjectStore, values): unknown {
        if (store.name === "predictions") throw new DOMException("Full.", "QuotaExceededError");
        return Reflect.apply(put, store, values);
      },
    });
  });
  await judge(page, FIRST, "Accept");
  await expect(page.locator("#not-saved")).toContainText("Full");
  await judge(page, SECOND, "Reject");
  const other = await visit(await page.context().newPage());
  await press(other, "A news story");
  await expectStatus(other, SECOND, "rejected");
  await expect(other.getByRole("button", { name: "Documents 1" })).toBeVisible();
});

test("corrections come back with their text, their export, and an undone removal", async ({
  page,
}) => {
  await judge(await visit(page), FIRST, "Reject");
  const { name, content } = await exportAs(page, "jsonl");
  await press(page, "A river");
  await expect(page.locator("#text")).toContainText("Tarrow");
  await press(page, "A news story");
  await expectStatus(page, FIRST, "rejected");
  await press(page, "Start afresh");
  await expectStatus(page, FIRST, "predicted");

  await press(page, "Documents 1");
  await press(page, "Remove A news story");
  await press(page, "Close");
  await press(page.locator("#notice"), "Undo");
  await page.locator("#open-files").setInputFiles({ name, mimeType: "", buffer: content });
  await expect(page.locator("#notice")).toHaveText("Opened no documents. 1 was here already.");
  await expectStatus(page, FIRST, "rejected");
});

test("work saved by a later release is left as it is", async ({ page }) => {
  await judge(await visit(page), FIRST, "Accept");
  await saved(page);
  /** Opens the database as the next release would. */
  const stored = () =>
    page.evaluate(async () => {
      const settle = <T>(request: IDBRequest<T>) =>
        new Promise<T>((resolve) => (request.onsuccess = () => resolve(request.result)));
      const [{ name = "" } = {}] = await indexedDB.databases();
      const database = await settle(indexedDB.open(name, 99));
      const docs = await settle(database.transaction("docs").objectStore("docs").getAll());
      database.close();
      return JSON.stringify(docs);
    });
  const before = await stored();
  expect(before).toContain("confirmed");

  await judge(page, SECOND, "Reject");
  await expect(page.locator("#not-saved")).toContainText("a later release");
  page.on("dialog", (dialog) => void dialog.accept());
  await page.reload();
  await expect(page.locator("#not-saved")).toContainText("a later release");
  await press(page, "Clear saved work");
  await press(page, "Clear everything");
  await expect(page.locator("#notice")).toContainText("could not be cleared");
  expect(await stored()).toBe(before);
});
