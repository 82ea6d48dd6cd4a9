"""Labelled texts, and the lines of facts that both forms of the corpus share."""

import gzip
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from relations import IDS

Span = tuple[int, int]
"""A start and an exclusive end, in code points."""

TYPES = {"P": "PER", "O": "ORG", "L": "LOC", "T": "TIME", "N": "NUM", "M": "MISC"}
FACT = re.compile(r"(\d+) (not |implied )?(~.+?|\w+) (\d+)(?: ?:(.*))?")


class RecordError(ValueError):
    """A record breaks the guide's form."""


@dataclass
class Entity:
    type: str
    """One of the letters in `TYPES`."""
    mentions: list[Span] = field(default_factory=list)


@dataclass
class Fact:
    head: int
    relation: str
    """A name from the guide, or a free name after `~`."""
    tail: int
    qualifier: str = ""
    """`not`, `implied`, or nothing for a fact that the text states."""
    clues: list[Span] = field(default_factory=list)

    def line(self, clue_text: Callable[[Span], str]) -> str:
        clues = " : " + ", ".join(map(clue_text, self.clues)) if self.clues else ""
        relation = f"{self.qualifier} {self.relation}".lstrip()
        return f"{self.head} {relation} {self.tail}{clues}"


@dataclass
class Record:
    header: str
    text: str
    entities: dict[int, Entity] = field(default_factory=dict)
    facts: list[Fact] = field(default_factory=list)

    def mentions(self) -> list[Span]:
        return sorted(span for entity in self.entities.values() for span in entity.mentions)

    def words(self, span: Span) -> str:
        return self.text[span[0] : span[1]]

    def add_fact(self, line: str, place_clue: Callable[["Record", Fact, str], Span]) -> None:
        found = FACT.fullmatch(line.strip())
        if not found:
            raise RecordError(f"{line!r} is not a fact")
        fact = Fact(int(found[1]), found[3], int(found[4]), (found[2] or "").strip())
        if fact.head == fact.tail or not {fact.head, fact.tail} <= self.entities.keys():
            raise RecordError(f"{line!r} does not join two marked entities")
        if fact.relation not in IDS and not fact.relation.startswith("~"):
            raise RecordError(f"the guide has no relation {fact.relation!r}")
        fact.clues = [
            place_clue(self, fact, clue.strip())
            for clue in (found[5] or "").split(",")
            if clue.strip()
        ]
        self.facts.append(fact)


def occurrences(phrase: str, text: str, taken: list[Span], flags: int = 0) -> list[Span]:
    """Where the phrase stands as whole words, outside the spans that are taken."""
    before = r"(?<!\w)" if phrase[0].isalnum() else ""
    after = r"(?!\w)" if phrase[-1].isalnum() else ""
    pattern = before + r"\s+".join(map(re.escape, phrase.split())) + after
    spans = (found.span() for found in re.finditer(pattern, text, flags))
    return [
        (start, end) for start, end in spans if not any(start < b and a < end for a, b in taken)
    ]


def nearest_clue(record: Record, fact: Fact, phrase: str) -> Span:
    """The occurrence of a clue that is nearest to the fact's two entities."""
    places = occurrences(phrase, record.text, record.mentions(), re.IGNORECASE)
    if not places:
        raise RecordError(f"the clue {phrase!r} is not in the text outside mentions")

    def distance(place: Span) -> float:
        # The square root prefers a place beside one entity to a place halfway between the two.
        pair = (record.entities[fact.head], record.entities[fact.tail])
        return float(
            sum(
                min(abs(start - place[0]) for start, _ in entity.mentions) ** 0.5 for entity in pair
            )
        )

    return min(places, key=distance)


def blocks(path: Path) -> Iterator[list[str]]:
    """The lines of each record in a file, which is gzipped if its name says so."""
    stored = path.read_bytes()
    text = (gzip.decompress(stored) if path.suffix == ".gz" else stored).decode()
    for block in re.split(r"\n\s*\n", text.strip()):
        yield block.strip().split("\n")
