/** What a document keeps on its way from a file, through edits, and back. */

import { expect, test } from "@playwright/test";
import { isHidden } from "../src/files/paths";
import type { Annotated, Prediction } from "../src/work/doc";
import { matchDocuments } from "../src/work/duplicates";
import * as edits from "../src/work/edits";
import { fromFile, toFile } from "../src/work/exchange";
import type { FileDocument } from "../src/json.generated";
import { factsOf } from "../src/work/facts";
import { isCorrected } from "../src/work/fingerprint";

const FACT = { head: 0, tail: 1, relation: "R", label: "R", evidence: [0], clues: [] };
const FILE: FileDocument = {
  id: "1",
  text: "a b c d",
  sentences: [{ start: 0, end: 7 }],
  entities: [0, 2, 4, 6].map((start) => ({
    name: "x",
    type: "PER",
    mentions: [{ start, end: start + 1, text: "a b c d".charAt(start) }],
  })),
  relations: [{ ...FACT, status: "confirmed" }],
  done: true,
};

function open(file: FileDocument): Annotated {
  return fromFile(file, new Map()).doc as Annotated;
}

function keyOf(doc: Annotated, index: number): string {
  return doc.entities[index]?.key ?? "";
}

test("ignored pairs follow their entities, and other fields are kept", () => {
  const others = { judged: ["R"], source: { year: 1999 } };
  const ignored_pairs: [number, number][] = [
    [0, 3],
    [1, 3],
    [0, 1],
    [2, 3],
  ];
  const doc = open({ ...FILE, ...others, ignored_pairs });
  expect(toFile(doc, undefined, null)).toMatchObject({ ...others, ignored_pairs });

  const merged = edits.merge(doc, keyOf(doc, 0), keyOf(doc, 1));
  const edited = edits.removeMention(merged, keyOf(doc, 2), { start: 4, end: 5 });
  expect(toFile(edited, undefined, null)).toMatchObject({ ...others, ignored_pairs: [[0, 1]] });
  expect(edits.renameRelation(doc, "R", { id: "S", label: "S" }).judged).toEqual(["S"]);
});

test("a file's undecided fact with no score outlasts a rerun and another export", () => {
  const doc = open({ ...FILE, done: false, relations: [{ ...FACT, status: "predicted" }] });
  const rerun = (score: number): Prediction => ({
    model: "m",
    found: false,
    sentences: doc.sentences,
    entities: doc.entities,
    candidates: [{ ...FACT, head: keyOf(doc, 0), tail: keyOf(doc, 1), score }],
  });
  const again = open(toFile(doc, rerun(0.9), 0.5));
  for (const version of [doc, again, edits.reopen(edits.markDone(doc, []))]) {
    expect(factsOf(version, rerun(0.1), 0.5)).toMatchObject([
      { relation: "R", status: "predicted" },
    ]);
  }
});

test("a done document with no entities stays done", () => {
  const doc = open({ id: "1", text: "a", sentences: [], relations: [], done: true });
  expect(toFile(doc, undefined, null)).toMatchObject({ entities: [], done: true });
});

test("a document is matched by its text, and conflicts only if it says something new", () => {
  const original = open(FILE);
  const [fact] = original.decisions;
  const corrected = fact ? edits.decide(original, fact, "rejected") : original;
  expect([original, corrected].map(isCorrected)).toEqual([false, true]);

  const outcome = (file: FileDocument, doc: Annotated) => {
    const matches = matchDocuments(
      [{ doc: open(file) }],
      [open({ ...FILE, text: "e" }), doc],
      new Map(),
    );
    return Object.entries(matches).flatMap(([name, list]: [string, unknown[]]) =>
      list.map(() => name),
    );
  };
  const withoutEvidence = [{ ...FACT, evidence: [], status: "confirmed" as const }];
  expect([
    outcome({ ...FILE, id: "renamed" }, original),
    outcome({ ...FILE, relations: withoutEvidence }, original),
    outcome(FILE, corrected),
    outcome({ ...FILE, relations: [] }, corrected),
    outcome({ ...FILE, entities: undefined, relations: [], done: false }, corrected),
  ]).toEqual(Array(5).fill(["duplicates"]));
  expect([
    outcome(toFile(corrected, undefined, null), original),
    outcome({ ...FILE, relations: [] }, original),
    outcome({ ...FILE, text: "a b c d " }, original),
  ]).toEqual(Array(3).fill(["conflicts"]));
  expect(outcome({ ...FILE, text: "a b c e" }, original)).toEqual(["unmatched"]);
});

test("whatever lies in a hidden folder is hidden", () => {
  const hidden = [".DS_Store", "notes/.git/HEAD", "a.zip/__MACOSX/a.txt"];
  const shown = ["./a.txt", "../a.txt", "v1.2/a.txt"];
  expect([...hidden, ...shown].filter(isHidden)).toEqual(hidden);
});
