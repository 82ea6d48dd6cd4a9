/** The npm package's workers, in a browser. */

import { expect, test } from "@playwright/test";
import type { NcdreError } from "../package/index";
import { loadPackage } from "./package";
import { LIFE } from "./site";

const model = "/models/bundled.ncdre";

test("workers give what the calling thread gives, and end when they are closed", async ({
  page,
}) => {
  const shared = await loadPackage(page, { model, workers: 2 });
  const [first, second, alone] = await shared.evaluate(
    async (shared, { model, text }) => {
      const url = "/www/package/index.ts";
      const { load } = (await import(url)) as typeof import("../package/index");
      const all = [shared, await load({ model, workers: 1 }), await load({ model })];
      const found = await Promise.all(all.map((it) => it.extract(text)));
      await all[1]?.close();
      return found;
    },
    { model, text: `${LIFE} ${"It rained all day. ".repeat(260)}Tom Reed lives in Rome.` },
  );
  expect(new Set(alone?.relations.map(({ passage }) => passage?.start)).size).toBeGreaterThan(1);
  expect([first, second]).toEqual([alone, alone]);
  await expect.poll(() => page.workers().length).toBe(2);

  const failure = () =>
    shared.evaluate(
      (it, text) => it.extract(text).catch((error: unknown) => (error as NcdreError).kind),
      LIFE,
    );
  for (const worker of page.workers()) {
    await worker.evaluate(() => self.postMessage({ type: "failure", message: "forced" }));
  }
  await expect.poll(() => page.workers().length).toBe(0);
  expect(await failure()).toBe("device");
  await shared.evaluate((it) => it.close());
  expect(await failure()).toBe("input");
});
