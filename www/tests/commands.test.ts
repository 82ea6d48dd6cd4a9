/** The commands behind the keys and buttons, run against the page's real state. */

import { expect, test } from "@playwright/test";
import fc from "fast-check";
import type { Span } from "../src/json.generated";
import { newDoc, pairKey, tripleKey, withKeys, type KeyedFact } from "../src/work/doc";
import { loadState, MODEL_ID } from "./headless/load";
import { MODEL_INFO } from "./headless/model-info";

const TEXT = "Ada Berg met Eva in Oslo. Berg saw Oslo and Rome.";
const SENTENCES = [
  { start: 0, end: 25 },
  { start: 26, end: TEXT.length },
];
const WORDS = Array.from(TEXT.matchAll(/\w+/g), ({ index, 0: word }) => ({
  start: index,
  end: index + word.length,
}));

function spanOf(words: string, from = 0): Span {
  const start = TEXT.indexOf(words, from);
  return { start, end: start + words.length };
}

const ENTITIES = withKeys([
  { name: "Ada Berg", type: "PER", mentions: [spanOf("Ada Berg"), spanOf("Berg", 26)] },
  { name: "Eva", type: "PER", mentions: [spanOf("Eva")] },
  { name: "Oslo", type: "LOC", mentions: [spanOf("Oslo")] },
  { name: "Oslo", type: "LOC", mentions: [spanOf("Oslo", 26)] },
]);

let page: Awaited<ReturnType<typeof loadState>>;

test.beforeAll(async () => {
  page = await loadState();
});
test.beforeEach(() => openText());

function openText(): void {
  page.setWorkbenchOpen(true);
  page.replaceDocuments([...page.docs.value.keys()].map((key) => [key, undefined]));
  page.notice.value = page.picking.value = null;
  page.ownLabels.value = new Map();
  page.corpusChanges.value = [];
  page.threshold.value = 0.5;
  page.openScratch(newDoc("text", TEXT));
  rerun(0);
}

/** Plays a model that scores "knows" and "likes" for every pair. Seed 0 ranks them as listed. */
function rerun(seed: number): void {
  const given = page.doc.value?.entities;
  const entities = given ?? ENTITIES;
  const triples = entities.flatMap((head) =>
    entities
      .filter((tail) => tail !== head)
      .flatMap((tail) => ["knows", "likes"].map((relation) => ({ head, tail, relation }))),
  );
  const candidates = triples.map(({ head, tail, relation }, index) => ({
    head: head.key,
    tail: tail.key,
    relation,
    label: relation,
    evidence: [0],
    score: seed === 0 ? 0.99 - index / 100 : 0.05 + ((seed * (index + 1) * 37) % 95) / 100,
  }));
  const made = { model: MODEL_ID, found: !given, sentences: SENTENCES, entities, candidates };
  page.setPrediction(page.currentKey.value ?? "", made);
}

function press(...keys: string[]): void {
  const shortcuts = [...Object.values(page.SHORTCUTS).flat(), ...page.TEXT_SHORTCUTS];
  for (const key of keys) {
    const shortcut = shortcuts.find((it) => it.keys.includes(key));
    if (!shortcut) throw new Error(`${key} is no shortcut`);
    shortcut.run(shortcut.keys.indexOf(key));
  }
}

function pick(label: string): void {
  const { choices = [], create } = page.picking.value ?? {};
  page.picking.value = null;
  const choice = choices.find((it) => it.label === label);
  if (choice) choice.choose();
  else create?.choose(label);
}

function chosen(): KeyedFact {
  if (!page.fact.value) throw new Error("no fact is chosen");
  return page.fact.value;
}

/** Lists the decisions that are not undecided, as "sentence: status". */
function verdicts(): string[] {
  const decided = page.facts.value.filter(({ status }) => status !== "predicted");
  return decided.map((it) => `${page.sentenceOf(it)}: ${it.status}`).sort();
}

/** Returns the status and evidence of each decided fact, by its triple. */
function decisions(): Map<string, string> {
  const decided = page.current.value?.decisions.filter(({ status }) => status !== "predicted");
  return new Map(decided?.map((it) => [tripleKey(it), `${it.status} ${it.evidence.join()}`]));
}

const CHOOSING_KEYS = ["j", "k", "a", "r", "l", "f", "h", "t", "w", "Enter"];
const EDITING_KEYS = ["1", "2", "y", "m", "s", ",", ".", "Delete", "e", "d", "Ctrl+z", "Ctrl+y"];
const CURSOR_KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Shift+ArrowRight"];
const OTHER_ACTIONS = ["drag", "drag", "rerun", "rerun", "threshold", "click", "toggle"];

const move = fc.record({
  action: fc.constantFrom(...CHOOSING_KEYS, ...EDITING_KEYS, ...CURSOR_KEYS, ...OTHER_ACTIONS),
  /** Chooses the word, the fact, the picker's entry or the model's scores. */
  n: fc.nat(99),
});
type Move = typeof move extends fc.Arbitrary<infer T> ? T : never;

function play({ action, n }: Move): void {
  const at = <T>(list: T[]) => list[n % list.length];
  const [word, listed] = [at(WORDS), at(page.facts.value)];
  if (action === "drag") page.placeCursor(word ?? null);
  else if (action === "rerun") rerun(n);
  else if (action === "threshold") page.threshold.value = Math.max(0.05, n / 100);
  else if (action === "click") page.choosePair(listed ?? { head: "", tail: "" });
  else if (action !== "toggle") press(action);
  else if (page.fact.value) page.toggleVerdict(page.fact.value, n % 2 ? "confirmed" : "rejected");

  const choice = at(page.picking.value?.choices ?? []);
  page.picking.value = null;
  choice?.choose();
}

/** Returns a test, to be used after the action, of whether it may have changed a triple. */
function reachOf(action: string): (triple: string) => boolean {
  const [target, pair, entity] = [page.fact.value, page.pair.value, page.cursor.value?.entity];
  const isTarget = (triple: string) => target !== null && triple === tripleKey(target);
  const isAdded = (triple: string) =>
    triple === tripleKey(chosen()) && pair !== null && pairKey(chosen()) === pairKey(pair);
  const touches = (triple: string, key?: string) => triple.split(" ").includes(key ?? "");
  if (["a", "r", "e", "toggle"].includes(action)) return isTarget;
  if (action === "l") return (triple) => isTarget(triple) || isAdded(triple);
  if (action === "f") return isAdded;
  if (action === "Delete") return (triple) => touches(triple, entity);
  if (action !== "m" || !entity) return () => false;
  return (triple) => touches(triple, entity) || touches(triple, page.cursor.value?.entity);
}

test("no run of keys, edits, reruns and undos changes another decision or doubles a span", () => {
  const holds = (moves: Move[]) => {
    openText();
    page.choosePair(chosen());
    let intended: KeyedFact | null = chosen();
    const [past, future] = [[] as Map<string, string>[], [] as Map<string, string>[]];

    for (const { action, n } of moves) {
      const [before, version, mayChange] = [decisions(), page.doc.value, reachOf(action)];
      play({ action, n });
      const after = decisions();

      if (action.startsWith("Ctrl+")) {
        const [from, to] = action === "Ctrl+z" ? [past, future] : [future, past];
        if (from.length > 0) to.push(before);
        const expected = from.pop() ?? before;
        if ([...after].join() !== [...expected].join()) return false;
      } else {
        const triples = [...before.keys(), ...after.keys()];
        if (triples.some((it) => before.get(it) !== after.get(it) && !mayChange(it))) return false;
        if (page.doc.value !== version) {
          past.push(before);
          future.length = 0;
        }
      }

      // The fact that the next key would decide is the one that the person chose, or none.
      const now = page.fact.value;
      if (CHOOSING_KEYS.includes(action) || action === "click") intended = now;
      else if (intended && now && tripleKey(now) !== tripleKey(intended)) return false;

      const spans = page.entities.value.flatMap(({ mentions }) => mentions);
      if (new Set(spans.map(({ start, end }) => `${start} ${end}`)).size < spans.length)
        return false;
    }
    return true;
  };
  const moves = fc.array(move, { minLength: 10, maxLength: 60, size: "max" });
  fc.assert(fc.property(moves, holds), { seed: 1, numRuns: 300 });
});

test("words that are a mention are retyped or merged, and no mention is resized onto another", () => {
  page.placeCursor(spanOf("Eva"));
  press("3");
  expect(page.entities.value.map(({ type }) => type)).toEqual(["PER", "ORG", "LOC", "LOC"]);
  page.placeCursor(spanOf("Eva"));
  press("m");
  pick("Ada Berg");
  expect(page.entities.value.map(({ mentions }) => mentions.length)).toEqual([3, 1, 1]);

  page.placeCursor(spanOf("in Oslo"));
  press("2", ".");
  expect(page.notice.value?.message).toContain("a mention of Oslo already");
  expect(page.cursor.value).toMatchObject({ ...spanOf("in Oslo") });
});

test("extending a selection past a mention leaves the mention as it is", () => {
  page.placeCursor(spanOf("Eva"));
  press("Shift+ArrowRight");
  expect(page.entities.value).toEqual(ENTITIES);
});

for (const key of ["l", "f"]) {
  test(`after ${key.toUpperCase()}, the next fact is the one that was next before`, () => {
    const second = page.facts.value[1];
    press(key);
    pick("visited");
    expect(chosen()).toMatchObject({ relation: "visited", status: "confirmed" });
    press("j");
    expect(chosen()).toEqual(second);
  });
}

test("a verdict moves no fact in the list, though the scores have changed since Mark done", () => {
  press("d");
  rerun(7);
  const order = () => page.facts.value.map(tripleKey);
  const before = order();
  for (const verdict of ["rejected", "confirmed", "confirmed"] as const) {
    page.toggleVerdict(chosen(), verdict);
    expect(order()).toEqual(before);
  }
});

test("relabelling neither offers nor accepts the relation that is to be replaced", () => {
  press("l");
  expect(page.picking.value?.choices.map(({ label }) => label)).toEqual(["likes", "visited"]);
  pick("Knows");
  expect(verdicts()).toEqual([]);
});

test("when the chosen fact's entity is merged away, no other fact takes its place", () => {
  press("a", "j");
  page.placeCursor(spanOf("Oslo"));
  press("m");
  pick("Oslo");
  press("r");
  expect(verdicts()).toEqual(["Ada Berg knows Eva: confirmed"]);
  expect(page.notice.value?.message).toBe("No fact is chosen.");
});

test("D says why it waits, and its notice goes when the document is reopened", () => {
  page.placeCursor(spanOf("Rome"));
  press("2");
  const running = new AbortController();
  page.track(running.signal, () => new Promise(() => undefined));
  press("d");
  expect([page.doc.value?.done, page.notice.value?.message]).toEqual([
    false,
    expect.stringContaining("still reading"),
  ]);
  rerun(0);
  running.abort();
  expect(page.notice.value).toBeNull();

  press("d");
  expect(page.notice.value?.message).toMatch(/^Done/);
  press("Ctrl+z");
  expect(page.notice.value).toBeNull();
});

test("only facts that are gone are reported lost, and only while Undo would bring them back", () => {
  press("a", "j", "a", "j", "a");
  page.placeCursor(spanOf("Oslo"));
  press("m");
  pick("Oslo");
  expect(page.notice.value).toBeNull();

  page.placeCursor(spanOf("Eva"));
  press("Delete");
  expect(page.notice.value?.message).toBe("1 decided fact went with that entity.");
  page.notice.value?.action?.run();
  expect(verdicts()).toHaveLength(2);

  press("Delete", "j", "r");
  expect(page.notice.value).toBeNull();
});

test("taking back an Accept keeps marked evidence, and a done document's fact", () => {
  page.placeCursor(spanOf("Rome"));
  press("e");
  page.toggleVerdict(chosen(), "confirmed");
  rerun(0);
  expect(chosen()).toMatchObject({ status: "predicted", evidence: [0, 1] });

  press("j", "a", "k", "d");
  page.threshold.value = 0.99;
  page.toggleVerdict(chosen(), "confirmed");
  expect(chosen()).toMatchObject({ relation: "likes", status: "predicted" });

  // A fact that is added to a done document by mistake must not stay behind as undecided.
  const { length } = page.facts.value;
  press("f");
  pick("visited");
  page.toggleVerdict(chosen(), "confirmed");
  expect(page.facts.value).toHaveLength(length);
});

test("a picker tells entities of one name apart", () => {
  press("t");
  expect(page.picking.value?.choices.map(({ context }) => context)).toEqual([
    undefined,
    undefined,
    expect.stringMatching(/^Sentence 1: .*in \[Oslo\]/),
    expect.stringMatching(/^Sentence 2: .*saw \[Oslo\]/),
  ]);
});

test("a label in use is renamed or merged into another, and that can be undone", () => {
  press("f");
  pick("adores");
  page.renameLabel({ kind: "relation", id: "adores", label: "adores" }, "looks up to");
  expect(verdicts()).toEqual(["Ada Berg looks up to Eva: confirmed"]);
  expect(page.relations.value.slice(MODEL_INFO.relations.length)).toEqual([
    { id: "looks up to", label: "looks up to" },
  ]);

  page.renameLabel({ kind: "relation", id: "looks up to", label: "looks up to" }, "Likes");
  expect([verdicts(), page.ownLabels.value.size]).toEqual([["Ada Berg likes Eva: confirmed"], 0]);
  page.notice.value?.action?.run();
  expect(verdicts()).toEqual(["Ada Berg looks up to Eva: confirmed"]);
  expect([...page.ownLabels.value.keys()]).toEqual(["relation:looks up to"]);
});

test("the node picked in the Inside view is forgotten with its document", () => {
  page.pickedNode.value = { kind: "document" };
  openText();
  expect(page.pickedNode.value).toBeNull();
});

test("undoing an Open spares a document that has been edited since", () => {
  const added = ["a", "b"].map((id) => ({ doc: { ...newDoc(id, TEXT), entities: ENTITIES } }));
  const undo = page.changeCorpus("opening", () => page.addDocuments(added));
  page.currentKey.value = added[1]?.doc.key ?? null;
  rerun(0);
  press("a");
  undo?.run();
  expect(page.ordered.value.map(({ id }) => id)).toEqual(["b"]);
});
