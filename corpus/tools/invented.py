"""Reads invented texts, whose mentions are marked in place. As a command, it checks files."""

import re
import sys
from pathlib import Path

from records import Entity, Record, RecordError, blocks, nearest_clue

MENTION = re.compile(r"\[([^\[\]|]+)\|([POLTNM])(\d+)\]")


def parse(lines: list[str]) -> Record:
    if len(lines) < 2 or not lines[0].startswith("# "):
        raise RecordError("a record starts with a genre and a text")
    record = Record(lines[0].removeprefix("# "), "")
    plain, *marked = MENTION.split(lines[1].replace("\\n", "\n"))
    record.text = plain
    for name, letter, number, after in zip(*[iter(marked)] * 4, strict=True):
        entity = record.entities.setdefault(int(number), Entity(letter))
        if entity.type != letter:
            raise RecordError(f"entity {number} has two types")
        entity.mentions.append((len(record.text), len(record.text) + len(name)))
        record.text += name + after
    if re.search(r"\|\w*\]", record.text):
        raise RecordError("a mention is malformed")
    for line in lines[2:]:
        record.add_fact(line, nearest_clue)
    return record


def check(paths: list[Path]) -> bool:
    texts = faults = words = 0
    for path in paths:
        for lines in blocks(path):
            try:
                words += len(parse(lines).text.split())
                texts += 1
            except RecordError as fault:
                print(f"{path.name}, at {' '.join(lines[:2])[:60]!r}: {fault}")
                faults += 1
    print(f"{texts} texts of {words // max(texts, 1)} words on average, and {faults} faulty")
    return faults == 0


if __name__ == "__main__":
    sys.exit(not check([Path(name) for name in sys.argv[1:]]))
