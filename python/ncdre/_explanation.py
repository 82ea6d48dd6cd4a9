"""All that a model has to say about one ordered pair of entities."""

import json
from dataclasses import dataclass
from typing import Any

from ncdre._document import Clue, Document, Entity, Span


@dataclass(frozen=True, slots=True)
class Score:
    """One relation's score for a pair, from 0 to 1. Above 0.5 it is a fact."""

    relation: str
    label: str
    score: float
    suggested: bool = False


class Explanation:
    """A pair's scores and heatmap, as `Extractor.explain` gives them. A notebook draws it."""

    head: Entity
    tail: Entity
    scores: tuple[Score, ...]
    """Every relation, the likeliest first."""
    unscored: str | None
    """Why `scores` is empty, if it is."""
    evidence: tuple[Span, ...]
    clues: tuple[Clue, ...]
    """The five heaviest words outside mentions."""
    words: tuple[Clue, ...]
    """The heatmap: every word of the passage, in order. The weights sum to 1."""

    def __init__(self, document: Document, line: str, svg: str) -> None:
        self._line, self._svg = line, svg
        record = self.to_dict()
        self.head, self.tail = document.entities[record["head"]], document.entities[record["tail"]]
        self.scores = tuple(Score(**score) for score in record["scores"])
        self.unscored = record["unscored"] and record["unscored"]["message"]
        self.evidence = tuple(document.sentences[index] for index in record["evidence"])
        self.clues, self.words = (
            tuple(Clue(it["start"], it["end"], it["text"], it["weight"]) for it in record[key])
            for key in ("clues", "words")
        )

    def to_dict(self) -> dict[str, Any]:
        """The JSON of `ncdre explain`."""
        record: dict[str, Any] = json.loads(self._line)
        return record

    def to_svg(self) -> str:
        """The heatmap as a picture."""
        return self._svg

    def _repr_svg_(self) -> str:
        return self._svg

    def __repr__(self) -> str:
        return f"<Explanation of {self.head.name!r} and {self.tail.name!r}>"
