/** Properties of any run of edits. */

import { expect, test } from "@playwright/test";
import fc from "fast-check";
import * as edits from "../src/work/edits";
import { fromFile, repeats, toFile } from "../src/work/exchange";
import { compare, factsOf } from "../src/work/facts";
import { NO_HISTORY, record, travel, type History } from "../src/work/history";
import { isFresh, newSheet, tripleKey, type Annotated, type Prediction } from "../src/work/sheet";

const RUNS = { seed: 1, numRuns: 150 };
const BLANK: Annotated = { ...newSheet("a", "abcdefghijkl"), entities: [] };
const KINDS = [
  "add",
  "add",
  "join",
  "remove",
  "resize",
  "retype",
  "split",
  "merge",
  "confirm",
  "confirm",
  "reject",
  "withdraw",
  "relabel",
  "evidence",
] as const;

const step = fc.record({
  kind: fc.constantFrom(...KINDS),
  a: fc.nat(8),
  b: fc.nat(8),
  c: fc.nat(2),
});
const steps = fc.array(step, { minLength: 5, maxLength: 40, size: "max" });
type Step = typeof step extends fc.Arbitrary<infer T> ? T : never;

function apply(sheet: Annotated, { kind, a, b, c }: Step, fresh: string): Annotated {
  const span = { start: a, end: a + c + 1 };
  const [one, other] = [a, b].map((index) => sheet.entities[index % sheet.entities.length]);
  if (kind === "add" || !one || !other) return edits.addEntity(sheet, fresh, "PER", span);
  const mention = one.mentions[b % one.mentions.length] ?? span;
  const claim = { head: one.key, tail: other.key, relation: `R${c}`, label: `R${c}`, evidence: [] };
  const changes = {
    join: () => edits.addMention(sheet, other.key, span),
    remove: () => edits.removeMention(sheet, one.key, mention),
    resize: () => edits.resizeMention(sheet, one.key, mention, span),
    retype: () => edits.retype(sheet, one.key, `T${c}`),
    split: () => edits.split(sheet, one.key, mention, fresh),
    merge: () => edits.merge(sheet, one.key, other.key),
    confirm: () => edits.decide(sheet, claim, "confirmed"),
    reject: () => edits.decide(sheet, claim, "rejected"),
    withdraw: () => edits.withdraw(sheet, claim),
    relabel: () => edits.relabel(sheet, claim, { id: "R0", label: "R0" }),
    evidence: () => edits.toggleEvidence(sheet, { ...claim, status: "predicted" }, c),
  };
  return changes[kind]();
}

function versions(run: Step[]): Annotated[] {
  const all = [BLANK];
  for (const [index, next] of run.entries())
    all.push(apply(all.at(-1) ?? BLANK, next, `k${index}`));
  return all;
}

const sheets = steps.map((run) => versions(run).at(-1) ?? BLANK);
const scores = fc.array(fc.double({ min: 0.05, max: 1, noNaN: true }), {
  minLength: 7,
  maxLength: 7,
});
const threshold = fc.double({ min: 0.05, max: 0.99, noNaN: true });

/** A model that has an opinion on every pair. */
function predicted({ entities }: Annotated, given: number[]): Prediction {
  const triples = entities.flatMap((head) =>
    entities.flatMap((tail) =>
      ["R0", "R1"].map((relation) => ({ head: head.key, tail: tail.key, relation })),
    ),
  );
  const candidates = triples.map((it, index) => ({
    ...it,
    label: it.relation,
    evidence: [9],
    score: given[index % given.length],
  }));
  return { model: "m", found: false, sentences: [], entities, candidates };
}

test("edits leave a sound document", () => {
  const isSound = (run: Step[]) => {
    for (const { entities, decisions } of versions(run)) {
      const keys = entities.map(({ key }) => key);
      const isAscending = entities.every(({ mentions }) =>
        mentions.every(
          (it, i) =>
            i === 0 ||
            (it.start - (mentions[i - 1]?.start ?? 0) || it.end - (mentions[i - 1]?.end ?? 0)) > 0,
        ),
      );
      const sound =
        isAscending &&
        entities.every(({ mentions, name }) =>
          mentions.some(({ start, end }) => BLANK.text.slice(start, end) === name),
        ) &&
        new Set(keys).size === keys.length &&
        new Set(decisions.map(tripleKey)).size === decisions.length &&
        decisions.every(({ head, tail }) => keys.includes(head) && keys.includes(tail));
      if (!sound) return false;
    }
    return true;
  };
  fc.assert(fc.property(steps, isSound), RUNS);
});

test("undo walks back through every version, and redo forth again", () => {
  const walks = (run: Step[]) => {
    let [sheet, history]: [Annotated, History<Annotated>] = [BLANK, NO_HISTORY];
    // As JSON, so that an edit which changed an earlier version in place would show.
    const seen = [JSON.stringify(sheet)];
    for (const [index, next] of run.entries()) {
      [sheet, history] = [apply(sheet, next, `k${index}`), record(history, sheet)];
      seen.push(JSON.stringify(sheet));
    }
    for (const towards of ["past", "future"] as const) {
      const met = [JSON.stringify(sheet)];
      for (let to = travel(history, sheet, towards); to; to = travel(history, sheet, towards)) {
        ({ value: sheet, history } = to);
        met.push(JSON.stringify(sheet));
      }
      expect(met).toEqual(towards === "past" ? seen.toReversed() : seen);
    }
  };
  fc.assert(fc.property(steps, walks), RUNS);
});

test("no prediction and no threshold changes a decision", () => {
  const keeps = (sheet: Annotated, given: number[], cut: number) => {
    const facts = factsOf(sheet, predicted(sheet, given), cut);
    const gist = (list: typeof facts) =>
      list.map((it) => [tripleKey(it), it.status, it.evidence].join());
    expect(gist(facts.filter(({ status }) => status !== "predicted"))).toEqual(
      gist(sheet.decisions),
    );
    expect(new Set(facts.map(tripleKey)).size).toBe(facts.length);
    expect(facts.filter(({ status, score = 0 }) => status === "predicted" && score <= cut)).toEqual(
      [],
    );
  };
  fc.assert(fc.property(sheets, scores, threshold, keeps), RUNS);
});

test("a done document exports what was shown, whatever comes later, and reopens as it was", () => {
  const holds = (sheet: Annotated, given: number[], later: number[], cut: number) => {
    const before = predicted(sheet, given);
    const done = edits.markDone(sheet, factsOf(sheet, before, cut));
    const gist = (file: ReturnType<typeof toFile>) =>
      file.relations.map((it) => [it.head, it.tail, it.relation, it.status].join()).sort();
    const seen = gist(toFile(sheet, before, cut));
    expect(gist(toFile(done, predicted(sheet, later), 0.05))).toEqual(seen);
    const again = fromFile(toFile(done, before, null), new Map());
    expect(gist(toFile(again.sheet, again.prediction, 0.5))).toEqual(seen);
    expect(edits.reopen(done)).toEqual(sheet);
  };
  fc.assert(fc.property(sheets, scores, scores, threshold, holds), RUNS);
});

test("a comparison parts the gold and the predictions with none left over", () => {
  const parts = (sheet: Annotated, given: number[], cut: number) => {
    const prediction = predicted(sheet, given);
    const { agreed, missed, extra } = compare(sheet, prediction, cut);
    expect(agreed.length + missed.length).toBe(
      sheet.decisions.filter((it) => it.status === "confirmed").length,
    );
    expect(agreed.length + extra.length).toBe(
      prediction.candidates.filter(({ score = 0 }) => score > cut).length,
    );
  };
  fc.assert(fc.property(sheets, scores, threshold, parts), RUNS);
});

test("a prediction goes stale exactly when the entities change", () => {
  const tracks = (sheet: Annotated, next: Step) => {
    const after = apply(sheet, next, "new");
    const same = JSON.stringify(after.entities) === JSON.stringify(sheet.entities);
    return isFresh(after, predicted(sheet, [1]), "m") === same;
  };
  fc.assert(fc.property(sheets, step, tracks), RUNS);
});

test("a document's export repeats it, until a decision changes", () => {
  const knows = (sheet: Annotated, given: number[]) => {
    const prediction = predicted(sheet, given);
    const again = fromFile(toFile(sheet, prediction, 0.5), new Map()).sheet;
    expect(repeats(again, sheet, prediction)).toBe(true);
    const undecided = { ...sheet, decisions: [] };
    expect(repeats(again, undecided, prediction)).toBe(sheet.decisions.length === 0);
  };
  fc.assert(fc.property(sheets, scores, knows), RUNS);
});

const TWO = ["a", "b"].reduce(
  (sheet, key, start) => edits.addEntity(sheet, key, "PER", { start, end: start + 1 }),
  BLANK,
);
const CLAIM = { head: "a", tail: "b", relation: "R0", label: "R0", evidence: [2] };

test("relabelling to a confirmed relation keeps the evidence marked for it", () => {
  const wrong = { ...CLAIM, relation: "R1", evidence: [0] };
  const after = edits.relabel(edits.decide(TWO, CLAIM, "confirmed"), wrong, {
    id: "R0",
    label: "R0",
  });
  expect(after.decisions[0]).toMatchObject({ relation: "R0", evidence: [0, 2] });
});

test("no decision is made about an entity that is gone", () => {
  expect(edits.decide(edits.merge(TWO, "b", "a"), CLAIM, "confirmed").decisions).toEqual([]);
});
