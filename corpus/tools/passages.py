"""Reads and writes labels on public text, which hold offsets and none of its words.

The header is `# SOURCE START-END ID`. The offsets of mentions and clues count from START.
"""

import re
from pathlib import Path

import sources
from records import Entity, Record, Span

ENTITY = re.compile(r"([POLTNM])(\d+) (.+)")


def _span(text: str) -> Span:
    start, end = text.split("-")
    return int(start), int(end)


def _span_text(span: Span) -> str:
    return f"{span[0]}-{span[1]}"


def parse(lines: list[str], data: Path) -> Record:
    header = lines[0].removeprefix("# ")
    source, span, name = header.split(" ", 2)
    record = Record(header, sources.texts(data, source)[name][slice(*_span(span))])
    for line in lines[1:]:
        if found := ENTITY.fullmatch(line):
            record.entities[int(found[2])] = Entity(
                found[1], [_span(text) for text in found[3].split()]
            )
        else:
            record.add_fact(line, lambda _record, _fact, clue: _span(clue))
    return record


def write(record: Record) -> str:
    entities = [
        f"{entity.type}{number} {' '.join(map(_span_text, entity.mentions))}"
        for number, entity in record.entities.items()
    ]
    return (
        "\n".join(
            [f"# {record.header}", *entities, *(fact.line(_span_text) for fact in record.facts)]
        )
        + "\n"
    )
