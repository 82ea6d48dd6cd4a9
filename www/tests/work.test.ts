/** Properties of any run of edits. */

import { expect, test } from "@playwright/test";
import fc from "fast-check";
import { addsNothing } from "../src/work/duplicates";
import * as edits from "../src/work/edits";
import { fromFile, toFile } from "../src/work/exchange";
import { compare, factsOf } from "../src/work/facts";
import { NO_HISTORY, record, travel, type History } from "../src/work/history";
import { isFresh, newDoc, tripleKey, type Annotated, type Prediction } from "../src/work/doc";

const RUNS = { seed: 1, numRuns: 150 };
const BLANK: Annotated = { ...newDoc("a", "abcdefghijkl"), entities: [] };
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

function apply(doc: Annotated, { kind, a, b, c }: Step, fresh: string): Annotated {
  const span = { start: a, end: a + c + 1 };
  const [one, other] = [a, b].map((index) => doc.entities[index % doc.entities.length]);
  if (kind === "add" || !one || !other) return edits.addEntity(doc, fresh, "PER", span);
  const mention = one.mentions[b % one.mentions.length] ?? span;
  const claim = { head: one.key, tail: other.key, relation: `R${c}`, label: `R${c}`, evidence: [] };
  const changes = {
    join: () => edits.addMention(doc, other.key, span),
    remove: () => edits.removeMention(doc, one.key, mention),
    resize: () => edits.resizeMention(doc, one.key, mention, span),
    retype: () => edits.retype(doc, one.key, `T${c}`),
    split: () => edits.split(doc, one.key, mention, fresh),
    merge: () => edits.merge(doc, one.key, other.key),
    confirm: () => edits.decide(doc, claim, "confirmed"),
    reject: () => edits.decide(doc, claim, "rejected"),
    withdraw: () => edits.withdraw(doc, claim),
    relabel: () => edits.relabel(doc, claim, { id: "R0", label: "R0" }),
    evidence: () => edits.toggleEvidence(doc, { ...claim, status: "predicted" }, c),
  };
  return changes[kind]();
}

function versions(run: Step[]): Annotated[] {
  const all = [BLANK];
  for (const [index, next] of run.entries())
    all.push(apply(all.at(-1) ?? BLANK, next, `k${index}`));
  return all;
}

const docs = steps.map((run) => versions(run).at(-1) ?? BLANK);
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
      const spans = entities.flatMap(({ mentions }) => mentions.map((it) => JSON.stringify(it)));
      const isAscending = entities.every(({ mentions }) =>
        mentions.every(
          (it, i) =>
            i === 0 ||
            (it.start - (mentions[i - 1]?.start ?? 0) || it.end - (mentions[i - 1]?.end ?? 0)) > 0,
        ),
      );
      const sound =
        isAscending &&
        new Set(spans).size === spans.length &&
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
    let [doc, history]: [Annotated, History<Annotated>] = [BLANK, NO_HISTORY];
    // As JSON, so that an edit which changed an earlier version in place would show.
    const seen = [JSON.stringify(doc)];
    for (const [index, next] of run.entries()) {
      [doc, history] = [apply(doc, next, `k${index}`), record(history, doc)];
      seen.push(JSON.stringify(doc));
    }
    for (const towards of ["past", "future"] as const) {
      const met = [JSON.stringify(doc)];
      for (let to = travel(history, doc, towards); to; to = travel(history, doc, towards)) {
        ({ value: doc, history } = to);
        met.push(JSON.stringify(doc));
      }
      expect(met).toEqual(towards === "past" ? seen.toReversed() : seen);
    }
  };
  fc.assert(fc.property(steps, walks), RUNS);
});

test("no prediction and no threshold changes a decision", () => {
  const keeps = (doc: Annotated, given: number[], cut: number) => {
    const facts = factsOf(doc, predicted(doc, given), cut);
    const gist = (list: typeof facts) =>
      list.map((it) => [tripleKey(it), it.status, it.evidence].join());
    expect(gist(facts.filter(({ status, pinned }) => status !== "predicted" || pinned))).toEqual(
      gist(doc.decisions),
    );
    expect(new Set(facts.map(tripleKey)).size).toBe(facts.length);
    const candidates = facts.filter(({ status, pinned }) => status === "predicted" && !pinned);
    expect(candidates.filter(({ score = 0 }) => score <= cut)).toEqual([]);
  };
  fc.assert(fc.property(docs, scores, threshold, keeps), RUNS);
});

test("a done document exports what was shown, whatever comes later, and reopens as it was", () => {
  const holds = (doc: Annotated, given: number[], later: number[], cut: number) => {
    const before = predicted(doc, given);
    const done = edits.markDone(doc, factsOf(doc, before, cut));
    const gist = (file: ReturnType<typeof toFile>) =>
      file.relations.map((it) => [it.head, it.tail, it.relation, it.status].join()).sort();
    const seen = gist(toFile(doc, before, cut));
    expect(gist(toFile(done, predicted(doc, later), 0.05))).toEqual(seen);
    const again = fromFile(toFile(done, before, null), new Map());
    expect(gist(toFile(again.doc, again.prediction, 0.5))).toEqual(seen);
    expect(edits.reopen(done)).toEqual(doc);
  };
  fc.assert(fc.property(docs, scores, scores, threshold, holds), RUNS);
});

test("a comparison parts the gold and the predictions with none left over", () => {
  const parts = (doc: Annotated, given: number[], cut: number) => {
    const prediction = predicted(doc, given);
    const { agreed, missed, extra } = compare(doc, prediction, cut);
    expect(agreed.length + missed.length).toBe(
      doc.decisions.filter((it) => it.status === "confirmed").length,
    );
    expect(agreed.length + extra.length).toBe(
      prediction.candidates.filter(({ score = 0 }) => score > cut).length,
    );
  };
  fc.assert(fc.property(docs, scores, threshold, parts), RUNS);
});

test("a prediction goes stale exactly when the entities change", () => {
  const tracks = (doc: Annotated, next: Step) => {
    const after = apply(doc, next, "new");
    const same = JSON.stringify(after.entities) === JSON.stringify(doc.entities);
    return isFresh(after, predicted(doc, [1]), "m") === same;
  };
  fc.assert(fc.property(docs, step, tracks), RUNS);
});

test("a document's export adds nothing to it, until a decision changes", () => {
  const knows = (doc: Annotated, given: number[]) => {
    const prediction = predicted(doc, given);
    const again = fromFile(toFile(doc, prediction, 0.5), new Map()).doc;
    expect(addsNothing(again, doc, prediction)).toBe(true);
    const undecided = { ...doc, decisions: [] };
    expect(addsNothing(again, undecided, prediction)).toBe(
      doc.decisions.every(({ status }) => status === "predicted"),
    );
  };
  fc.assert(fc.property(docs, scores, knows), RUNS);
});

const TWO = ["a", "b"].reduce(
  (doc, key, start) => edits.addEntity(doc, key, "PER", { start, end: start + 1 }),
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
