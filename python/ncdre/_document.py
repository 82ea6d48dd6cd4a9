"""A document, and typed views of its JSON Lines record."""

from __future__ import annotations

import html
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ncdre import _native
from ncdre._errors import InputError


@dataclass(frozen=True, slots=True)
class Span:
    """The part `document.text[start:end]` of a document."""

    start: int
    end: int
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Clue(Span):
    """A word, with its share of a pair's attention."""

    weight: float


@dataclass(frozen=True, slots=True)
class Entity:
    """A thing that the text names, at `index` of its document's entities."""

    index: int
    name: str
    type: str
    mentions: tuple[Span, ...] = field(repr=False)
    id: str | None = field(repr=False)
    """Its identifier in a database, if the input gave one."""

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Fact:
    """A relation from `head` to `tail`."""

    head: Entity
    relation: str
    """The relation's id, such as "P19"."""
    label: str
    """The relation's name, such as "place of birth"."""
    tail: Entity
    score: float | None
    """From 0 to 1, with 0.5 at the pair's own threshold. Every prediction has one."""
    status: str = field(repr=False)
    """`"predicted"`, or a person's `"confirmed"` or `"rejected"`."""
    suggested: bool = field(repr=False)
    """Whether it was predicted from a relation's name alone, with no examples to go by."""
    restatement: bool = field(repr=False)
    """Whether another fact already says it, as its inverse or a more specific one does."""
    evidence: tuple[Span, ...] = field(repr=False)
    """The sentences that state it."""
    clues: tuple[Clue, ...] = field(repr=False)
    """The words that it rests on."""

    def __str__(self) -> str:
        return f"{self.head} | {self.label} | {self.tail}"


class Document:
    """A text with what is known about it. It never changes."""

    def __init__(self, source: str | Mapping[str, Any], id: str = "text") -> None:
        """Takes a text, or a JSON Lines record. `id` is for a source that has none."""
        if isinstance(source, str):
            source = {"text": source}
        if not isinstance(source, Mapping):
            raise InputError(f"a document must be a str or a dict, not {type(source).__name__}")
        # pandas marks a missing value as NaN, which JSON lacks.
        record = {key: None if _is_nan(value) else value for key, value in source.items()}
        if record.get("id") is None:
            record["id"] = id
        self._native = _native.Document(write_json(record))

    @classmethod
    def from_json(cls, line: str) -> Document:
        """Reads what `to_json` gives."""
        return cls._wrap(_native.Document(line))

    @classmethod
    def _wrap(cls, native: _native.Document) -> Document:
        document = cls.__new__(cls)
        document._native = native
        return document

    @cached_property
    def _record(self) -> dict[str, Any]:
        return self.to_dict()

    @property
    def id(self) -> str:
        return self._native.id

    @property
    def text(self) -> str:
        """The input, untouched."""
        text: str = self._record["text"]
        return text

    @property
    def foreign_language(self) -> str | None:
        """The language of most of the text, if that is clearly not the English that ncdre reads."""
        return self._native.language()

    @cached_property
    def sentences(self) -> tuple[Span, ...]:
        bounds = ((span["start"], span["end"]) for span in self._record["sentences"])
        return tuple(Span(start, end, self.text[start:end]) for start, end in bounds)

    @cached_property
    def entities(self) -> tuple[Entity, ...]:
        return tuple(
            Entity(
                index=index,
                name=entity["name"],
                type=entity["type"],
                mentions=tuple(Span(**mention) for mention in entity["mentions"]),
                id=entity.get("id"),
            )
            for index, entity in enumerate(self._record.get("entities", ()))
        )

    @cached_property
    def facts(self) -> tuple[Fact, ...]:
        """One for each of the record's `relations`."""
        pairs = zip(self._record["relations"], self._native.restatements(), strict=True)
        return tuple(
            Fact(
                head=self.entities[fact["head"]],
                relation=fact["relation"],
                label=fact["label"],
                tail=self.entities[fact["tail"]],
                score=fact.get("score"),
                status=fact["status"],
                suggested=fact.get("suggested", False),
                restatement=bool(restated),
                evidence=tuple(self.sentences[index] for index in fact["evidence"]),
                clues=tuple(Clue(**clue) for clue in fact["clues"]),
            )
            for fact, restated in pairs
        )

    @property
    def distinct_facts(self) -> tuple[Fact, ...]:
        """The facts that nobody has rejected, without those that only restate another."""
        return tuple(it for it in self.facts if it.status != "rejected" and not it.restatement)

    def raw(self) -> Document:
        """The same text and fields, with no annotations."""
        return self._wrap(self._native.raw())

    def unlabelled(self) -> Document:
        """The same text, sentences and entities, with no facts and no decisions."""
        return self._wrap(self._native.unlabelled())

    def to_json(self) -> str:
        """The line of JSON Lines that the command writes, without its line break."""
        return self._native.to_json()

    def to_dict(self) -> dict[str, Any]:
        """The JSON Lines record."""
        record: dict[str, Any] = json.loads(self.to_json())
        return record

    def to_html(self) -> str:
        """A page with the text, the facts and their heatmaps. It has no script."""
        return self._native.to_html()

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles out of the notebook.
        style = "width:100%;height:32rem;border:0;resize:vertical"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'

    def __repr__(self) -> str:
        return f"<Document {self.id!r}: {len(self.entities)} entities, {len(self.facts)} facts>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Document) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.to_json())

    def __reduce__(self) -> tuple[object, ...]:
        return Document.from_json, (self.to_json(),)


def write_json(value: object) -> str:
    """JSON in which NumPy's values are plain ones, and any other object, as a date, is its text."""
    try:
        line = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_plain)
        line.encode()
    except UnicodeEncodeError as error:
        surrogate = error.object[error.start]
        raise InputError(f"the text is not Unicode: it has the surrogate {surrogate!r}") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"this cannot be written as JSON: {error}") from None
    return line


def _plain(value: object) -> object:
    if isinstance(value, bytes | bytearray):
        raise TypeError("bytes must be decoded first")
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)
