/** The schema in the wasm API and the npm package, on the real engine. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import init, { Engine, type Outcome } from "../generated/ncdre_web.js";
import { load } from "../package/index";
import type { Definition } from "../src/json.generated";

const at = (path: string) => join(import.meta.dirname, path);
const model = () => readFileSync(process.env.NCDRE_MODEL ?? at("../../models/bundled.ncdre"));
const TEXT = "Ada Berg was born in Oslo and works for Corvo Bank.";

test.beforeAll(async () => {
  await init({ module_or_path: readFileSync(at("../generated/ncdre_web_bg.wasm")) });
});

test("the package takes a schema as objects or as TOML, and a bad one changes nothing", async () => {
  const ncdre = await load({ model: model() });
  const found = async () => (await ncdre.extract(TEXT)).relations;
  const all = await found();

  await ncdre.setSchema([{ name: "birthplace" }]);
  const chosen = await found();
  expect(chosen.map(({ relation }) => relation)).toEqual(["birthplace"]);
  await ncdre.setSchema('[[relation]]\nname = "birthplace"');
  expect(await found()).toEqual(chosen);

  await expect(ncdre.setSchema('[[relation]]\nname = "a"\nhead = ["GENE"]')).rejects.toThrow(
    /line 3: .*GENE/,
  );
  await expect(ncdre.setSchema([{ name: "a", examples: ["No marks."] }])).rejects.toMatchObject({
    kind: "input",
  });
  expect(await found()).toEqual(chosen);

  await ncdre.setSchema(null);
  expect(await found()).toEqual(all);
});

test("the latest decisions are kept, and one bad definition does not cost the others", async () => {
  const engine = Engine.cpu(model());
  const texts = Array.from({ length: 600 }, (_, n) => `[head: Bank ${n}] backed [tail: Eva].`);
  const decided = texts.map((text) => ({ relation: "backs", text, holds: true }));
  decided.push({ relation: "backs", text: texts[0] ?? "", holds: false });
  const file = engine.writeSchema(JSON.stringify({ definitions: [{ name: "backs" }], decided }));
  const [written] = JSON.parse(engine.readSchema(file)) as Definition[];
  expect(new Set(written?.examples)).toEqual(new Set(texts.slice(-499)));
  expect(written?.counterexamples).toEqual([texts[0]]);

  const definitions = [{ name: "?" }, { name: "birthplace" }];
  expect(
    JSON.parse(await engine.teach(JSON.stringify({ definitions }))) as Outcome[],
  ).toMatchObject([
    { name: "?", refusal: expect.stringContaining("no letter or digit") },
    { name: "birthplace", refusal: null },
  ]);
  engine.free();
});
