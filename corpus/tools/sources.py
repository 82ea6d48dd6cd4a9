"""The public texts that the corpus labels. They are read from a folder outside the project."""

import gzip
import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any


def json_lines(path: Path) -> Iterator[Any]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def join_tokens(tokens: list[str]) -> tuple[str, list[tuple[int, int]]]:
    """The tokens joined as people type them, and the span of each."""
    text, spans = "", []
    for token in tokens:
        joined = re.fullmatch(r"[.,;:!?)%\]”-]|['\u2019]s?|n't", token) or text[-1:] in "($[“-"
        text += "" if joined else " "
        spans.append((len(text), len(text) + len(token)))
        text += token
    return text, spans


@cache
def texts(data: Path, source: str) -> dict[str, str]:
    """A source's texts by id. FIRE has no ids, so its sentences go by line number."""
    if source == "fire":
        rows = json_lines(data / "fire/sentences.jsonl.gz")
        return {str(number): join_tokens(row["tokens"])[0] for number, row in enumerate(rows, 1)}
    return {
        row["id"].strip(): row["text"] for row in json_lines(data / f"unlabelled/{source}.jsonl.gz")
    }
