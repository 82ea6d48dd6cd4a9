"""Real documents of the benchmark's sizes, cut from a DocRED file."""

import gzip
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from graph import Document, Entity

Record = dict[str, Any]

SPECIAL_TOKENS = 2  # [CLS] and [SEP]


@dataclass(frozen=True)
class Case:
    record: Record  # ncdre's input
    document: Document  # the same document, as the peers' input
    pieces: int
    tokens: int  # the word pieces, the entity markers and the special tokens

    @property
    def name(self) -> str:
        return f"{self.tokens} tokens, {len(self.document.entities)} entities"


def read_records(path: Path) -> list[Record]:
    data = path.read_bytes()
    records: list[Record] = json.loads(gzip.decompress(data) if path.suffix == ".gz" else data)
    return records


def to_case(record: Record, pieces: int) -> Case:
    starts = [0, *accumulate(map(len, record["sents"]))]

    def entity(mentions: list[Record]) -> Entity:
        kind = Counter(sorted(m["type"] for m in mentions)).most_common(1)[0][0]
        spans = {tuple(starts[m["sent_id"]] + at for at in m["pos"]) for m in mentions}
        return Entity(kind, sorted((start, end) for start, end in spans))

    entities = [entity(mentions) for mentions in record["vertexSet"]]
    document = Document(record["title"], [" ".join(s) for s in record["sents"]], entities, [])
    tokens = SPECIAL_TOKENS + pieces + 2 * sum(len(e.spans) for e in entities)
    return Case(record, document, pieces, tokens)


def prefixes(record: Record, tokenizer: Tokenizer) -> Iterator[Case]:
    """Yields a case for the document's first sentence, for its first two, and so on."""
    pieces = 0
    for count, sentence in enumerate(record["sents"], 1):
        pieces += len(tokenizer.encode(" ".join(sentence), add_special_tokens=False).ids)
        kept = [[m for m in entity if m["sent_id"] < count] for entity in record["vertexSet"]]
        prefix = {"sents": record["sents"][:count], "vertexSet": list(filter(None, kept))}
        yield to_case({"title": record["title"], **prefix}, pieces)


def joined(a: Case, b: Case) -> Case:
    shift = len(a.record["sents"])
    moved = [[m | {"sent_id": m["sent_id"] + shift} for m in it] for it in b.record["vertexSet"]]
    both = {
        "sents": a.record["sents"] + b.record["sents"],
        "vertexSet": a.record["vertexSet"] + moved,
    }
    return to_case(a.record | both, a.pieces + b.pieces)


def choose(records: list[Record], tokenizer: Tokenizer) -> list[Case]:
    """Picks cases of about 64, 256 and 512 tokens, with 5, 20 and 40 entities. Few documents are
    as large as the last, so it is made by joining two."""
    # ncdre cleans non-ASCII text and the peers do not, so their tokens would differ on it.
    plain = [r for r in records if all(w.isascii() and w.strip() for s in r["sents"] for w in s)]
    cases = [case for record in plain for case in prefixes(record, tokenizer)]

    def nearest(tokens: int, entities: int) -> Case:
        fitting = (c for c in cases if c.tokens <= tokens and len(c.document.entities) == entities)
        chosen = max(fitting, key=lambda case: case.tokens)
        cases.remove(chosen)
        return chosen

    return [nearest(64, 5), nearest(256, 20), joined(nearest(257, 20), nearest(257, 20))]
