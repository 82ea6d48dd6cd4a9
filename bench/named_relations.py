"""Measures relations that are named at run time, through the command. See docs/relations.md."""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "corpus/tools"))

import invented  # noqa: E402
from records import Record, Span, blocks  # noqa: E402
from sources import join_tokens, json_lines  # noqa: E402

Json = dict[str, Any]

SYMMETRIC = ("collaboration", "competitor of", "merged with")
UNRELATED = "undefined"
DECISIONS = 10


@dataclass
class Pair:
    text: str
    head: Span
    tail: Span
    relation: str

    def marked(self) -> str:
        text = self.text.replace("[", "(").replace("]", ")")
        for (start, end), side in sorted([(self.head, "head"), (self.tail, "tail")], reverse=True):
            text = f"{text[:start]}[{side}: {text[start:end]}]{text[end:]}"
        return text

    def can_be_marked(self) -> bool:
        first, second = sorted([self.head, self.tail])
        names = (self.text[start:end] for start, end in (first, second))
        return first[1] <= second[0] and all(any(map(str.isalnum, name)) for name in names)


def extract(ncdre: list[str], relations: list[Json], documents: Iterable[Json]) -> list[Json]:
    """Each document with the score of every pair for each relation."""
    tables = (
        "[[relation]]\n"
        + "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in it.items())
        for it in relations
    )
    lines = "".join(json.dumps(document) + "\n" for document in documents).encode()
    with tempfile.TemporaryDirectory() as folder:
        schema = Path(folder) / "schema.toml"
        schema.write_text("\n".join(tables), encoding="utf-8")
        options = ["--schema", str(schema), "--threshold", "0", "--clues", "0", "--format", "jsonl"]
        done = subprocess.run([*ncdre, *options], input=lines, capture_output=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def f1(right: int, predicted: int, gold: int) -> float:
    return 200 * right / max(1, predicted + gold)


def core_pairs(path: Path) -> list[Pair]:
    pairs = []
    for row in json_lines(path):
        text, tokens = join_tokens(row["context"])
        ends = [(row[f"{e}_start"], min(row[f"{e}_end"], len(tokens) - 1)) for e in ("e1", "e2")]
        spans = [(tokens[min(first, last)][0], tokens[last][1]) for first, last in ends]
        head, tail = reversed(spans) if row["invert_relation"] else spans
        pairs.append(Pair(text, head, tail, row["relation"].replace("_", " ")))
    return pairs


def score_core(ncdre: list[str], examples: dict[str, list[str]], test: list[Pair]) -> list[float]:
    """Micro F1 of each pair's best fact: whatever its score, and only if that is above 0.5."""
    relations = [
        {"name": name, "symmetric": name in SYMMETRIC, "examples": texts}
        for name, texts in examples.items()
    ]
    documents = (
        {
            "text": pair.text,
            "entities": [
                {"type": "ORG", "mentions": [{"start": start, "end": end}]}
                for start, end in (pair.head, pair.tail)
            ],
        }
        for pair in test
    )
    results = zip(extract(ncdre, relations, documents), test, strict=True)
    best = [(result["relations"][0], pair) for result, pair in results if result["relations"]]
    gold = sum(pair.relation != UNRELATED for pair in test)

    def above(threshold: float) -> float:
        kept = [(fact, pair) for fact, pair in best if fact["score"] > threshold]
        right = sum(
            fact["relation"] == pair.relation and (fact["head"] == 0 or pair.relation in SYMMETRIC)
            for fact, pair in kept
        )
        return f1(right, len(kept), gold)

    return [above(0), above(0.5)]


def core(ncdre: list[str], folder: Path, draws: dict[int, int]) -> None:
    train, test = (core_pairs(folder / f"{part}.jsonl.gz") for part in ("train", "test"))
    marked: dict[str, list[str]] = {}
    for pair in train:
        if pair.relation != UNRELATED and pair.can_be_marked():
            marked.setdefault(pair.relation, []).append(pair.marked())
    for count, times in draws.items():
        samples = (
            {name: random.Random(seed).sample(texts, count) for name, texts in marked.items()}
            for seed in range(times)
        )
        scores = zip(*(score_core(ncdre, sample, test) for sample in samples), strict=True)
        best, reported = map(statistics.mean, scores)
        print(f"CORE, {count} examples: F1 {best:.1f}, and above 0.5 {reported:.1f}", flush=True)


def candidates(ncdre: list[str], relations: list[Json], records: list[Record]) -> list[Json]:
    """Every scored fact from raw text, best first, with its `pair` and whether it `is_right`."""
    found = []
    results = extract(ncdre, relations, ({"text": record.text} for record in records))
    for record, result in zip(records, results, strict=True):
        spans = [[(m["start"], m["end"]) for m in it["mentions"]] for it in result["entities"]]
        named = [
            {
                number
                for number, entity in record.entities.items()
                if any(a < d and c < b for a, b in entity.mentions for c, d in mentions)
            }
            for mentions in spans
        ]
        unmatched = {(it.head, it.relation[1:], it.tail) for it in record.facts if not it.qualifier}
        for fact in result["relations"]:
            head, name, tail = fact["head"], fact["relation"], fact["tail"]
            matched = unmatched & {(a, name, b) for a in named[head] for b in named[tail]}
            unmatched -= matched
            pair = Pair(record.text, spans[head][0], spans[tail][0], name)
            found.append({"score": fact["score"], "pair": pair, "is_right": bool(matched)})
    return sorted(found, key=lambda it: -it["score"])


def untrained(ncdre: list[str]) -> None:
    """Judges each name's best candidates in half of the sentences, and scores the other texts."""
    sentences, articles = (
        list(map(invented.parse, blocks(ROOT / f"models/probes/new-relations-{kind}.txt")))
        for kind in ("sentences", "articles")
    )
    names = sorted({fact.relation[1:] for record in sentences for fact in record.facts})
    by_name: list[Json] = [{"name": name} for name in names]
    offered = candidates(ncdre, by_name, sentences[::2])
    taught: list[Json] = []
    for name in names:
        judged = [it for it in offered if it["pair"].relation == name][:DECISIONS]
        yes, no = ([it["pair"].marked() for it in judged if it["is_right"] == b] for b in (1, 0))
        taught.append({"name": name, "examples": yes, "counterexamples": no})
    for how, relations in (("by name", by_name), (f"after {DECISIONS} decisions", taught)):
        for kind, records in (("sentences", sentences[1::2]), ("articles", articles)):
            reported = [it for it in candidates(ncdre, relations, records) if it["score"] > 0.5]
            right = sum(it["is_right"] for it in reported)
            gold = sum(not fact.qualifier for record in records for fact in record.facts)
            score = f1(right, len(reported), gold)
            print(f"{kind}, {how}: {right} right of {len(reported)}, {gold} gold, F1 {score:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--core", type=Path, help="a folder with CORE's train and test.jsonl.gz")
    parser.add_argument("--ncdre", default="ncdre", help="the command to measure")
    parser.add_argument("--model", help="a model other than the bundled one")
    args = parser.parse_args()
    model = ["--model", args.model] if args.model else []
    ncdre = [args.ncdre, "extract", "--backend", "cpu", *model]
    untrained(ncdre)
    if args.core:
        core(ncdre, args.core, {0: 1, 5: 5, 20: 2})


if __name__ == "__main__":
    main()
