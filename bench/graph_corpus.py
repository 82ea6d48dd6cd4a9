"""Writes an invented corpus with facts as JSON Lines, to time `ncdre graph` on.

usage: graph_corpus.py DOCUMENTS > corpus.jsonl

As in news, a few names are in most documents and most are in one. A document is about one story,
whose cast recurs. A fifth of the people share a few hundred common names.
"""

import json
import random
import sys
from functools import lru_cache
from pathlib import Path

TABLE = Path(__file__).parents[1] / "core/document/src/countries.txt"
COUNTRIES = [line.replace(";", ",").split(", ") for line in TABLE.read_text("utf-8").splitlines()]
GIVEN_NAMES = "John David Maria James Anna Michael Sarah Peter Laura Paul Wei Ahmed Emma Mark Jose"
SURNAMES = "Smith Jones Garcia Wang Kim Brown Lee Khan Silva Müller Patel Chen Taylor Lopez Wilson"
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
FILLER = ", according to a statement that was released after a long day of talks"
# Each sentence has one fact: its head's type, its relation, its words and its tail's type.
PATTERNS = [
    ("PER", "P108", " works for ", "ORG"),
    ("PER", "P26", " is married to ", "PER"),
    ("PER", "P27", " is a citizen of ", "COUNTRY"),
    ("PER", "P569", " was born in ", "TIME"),
    ("PER", "visited", " visited ", "LOC"),
    ("PER", "criticised", " criticised ", "COUNTRY"),
    ("ORG", "P159", " is based in ", "LOC"),
    ("ORG", "P355", " owns ", "ORG"),
    ("LOC", "P17", " lies in ", "COUNTRY"),
    ("COUNTRY", "P47", " borders ", "COUNTRY"),
]
INVERSES = {"P26": "P26", "P47": "P47", "P355": "P749"}
SENTENCES = 16
THINGS = 10_000_000
CAST = 5


def zipf(draw: random.Random, size: int) -> int:
    return int(size ** draw.random()) - 1


def word(number: int) -> str:
    number = number * 2_654_435_761 % len(SYLLABLES) ** 4
    return "".join(SYLLABLES[number // 70**place % 70] for place in range(4)).capitalize()


@lru_cache(maxsize=100_000)
def spellings(kind: str, number: int) -> list[str]:
    """The usual name of a thing, and then any others."""
    if kind == "COUNTRY":
        return [name.strip(",") for name in COUNTRIES[number % len(COUNTRIES)]]
    if kind == "PER" and number % 5 == 0:
        given, surname = GIVEN_NAMES.split()[number // 5 % 15], SURNAMES.split()[number // 75 % 15]
        return [f"{given} {surname}", surname]
    if kind == "PER":
        return [f"{word(number % 997)} {word(number // 3)}", word(number // 3)]
    if kind == "ORG":
        first, second = word(number + 1), word(number % 89)
        return [f"{first} {second} Group", f"{first[0]}{second[0]}G"]
    return [str(1930 + number % 70)] if kind == "TIME" else [word(number + 2)]


def document(number: int, draw: random.Random) -> dict[str, object]:
    story = zipf(draw, THINGS // 100)
    text = ""
    sentences, facts = [], []
    entities: dict[tuple[str, int], tuple[int, list[dict[str, int]]]] = {}

    def mention(kind: str, thing: int) -> int:
        nonlocal text
        names = spellings(kind, thing)
        is_short = draw.random() < (0.7 if (kind, thing) in entities else 0.1)
        name = names[-1] if is_short else names[0]
        index, mentions = entities.setdefault((kind, thing), (len(entities), []))
        mentions.append({"start": len(text), "end": len(text) + len(name)})
        text += name
        return index

    def choose(kind: str) -> int:
        if kind == "COUNTRY":
            return zipf(draw, len(COUNTRIES))
        return story * CAST + draw.randrange(CAST) if draw.random() < 0.5 else zipf(draw, THINGS)

    for sentence in range(SENTENCES):
        head_kind, relation, words, tail_kind = draw.choice(PATTERNS)
        start, subject = len(text), choose(head_kind)
        head = mention(head_kind, subject)
        text += words
        is_fixed = relation in ("P569", "P27", "P17")
        tail = mention(tail_kind, subject % 70 if is_fixed else choose(tail_kind))
        text += FILLER + ". "
        sentences.append({"start": start, "end": len(text) - 1})
        fact = {
            "score": round(draw.uniform(0.5, 1), 4),
            "status": "predicted",
            "evidence": [sentence],
        }
        facts.append(fact | {"head": head, "tail": tail, "relation": relation})
        if relation in INVERSES:
            facts.append(fact | {"head": tail, "tail": head, "relation": INVERSES[relation]})
    return {
        "id": f"doc-{number}",
        "url": f"https://news.example/{number}",
        "text": text,
        "sentences": sentences,
        "entities": [
            {"type": kind.replace("COUNTRY", "LOC"), "mentions": mentions}
            for (kind, _), (_, mentions) in entities.items()
        ],
        "relations": facts,
    }


if __name__ == "__main__":
    seeded = random.Random(1)
    for index in range(int(sys.argv[1])):
        print(json.dumps(document(index, seeded), separators=(",", ":")))
