"""Shows a batch of public passages, and stores the labels that were drafted for it by name.

A batch is a file of labels, or of their headers alone. GUIDE.md gives the form of a draft.
"""

import argparse
import gzip
import re
import sys
from pathlib import Path

import passages
from records import Entity, Record, RecordError, Span, blocks, nearest_clue, occurrences


def place_names(record: Record, names: list[tuple[int, str]]) -> None:
    """Turns each entity's spellings into mentions, longest first."""
    claims: dict[str, list[tuple[int, list[int]]]] = {}
    for number, spelling in names:
        name, picks = re.fullmatch(r"(.*?)(?:@([\d,]+))?", spelling).groups("")  # type: ignore[union-attr]
        claims.setdefault(name.strip(), []).append(
            (number, [int(pick) for pick in picks.split(",") if pick])
        )
    for name in sorted(filter(None, claims), key=len, reverse=True):
        places = occurrences(name, record.text, record.mentions())
        owners: dict[Span, int] = {}
        for number, picks in claims[name]:
            if not places or not all(1 <= pick <= len(places) for pick in picks):
                raise RecordError(f"{name!r} stands {len(places)} times outside longer names")
            for place in [places[pick - 1] for pick in picks] or places:
                if owners.setdefault(place, number) != number:
                    raise RecordError(f"{name!r} belongs to two entities, so each needs @")
        for place, number in owners.items():
            record.entities[number].mentions.append(place)
    for entity in record.entities.values():
        entity.mentions.sort()


def apply_draft(passage: Record, lines: list[str]) -> Record:
    record = Record(passage.header, passage.text)
    names: list[tuple[int, str]] = []
    for found in filter(None, map(passages.ENTITY.fullmatch, lines)):
        if int(found[2]) in record.entities:
            raise RecordError(f"two entities have the number {found[2]}")
        record.entities[int(found[2])] = Entity(found[1])
        names += [(int(found[2]), name.strip()) for name in found[3].split("|")]
    place_names(record, names)
    for line in lines:
        if not passages.ENTITY.fullmatch(line):
            record.add_fact(line, nearest_clue)
    return record


def unmarked(record: Record) -> list[str]:
    """Digits, and capitalised words within a sentence, that no mention covers."""
    mentions = record.mentions()
    found = re.finditer(r"(?<=[a-z,] )[A-Z]\w+|\b\d[\d,.]*", record.text)
    return list(
        dict.fromkeys(m[0] for m in found if not any(a <= m.start() < b for a, b in mentions))
    )


def store(batch: list[Record], draft: Path, output: Path) -> bool:
    """Writes the labels, gzipped, if every passage has a sound draft. A later draft wins."""
    drafts = {lines[0].removeprefix("# ").strip(): lines[1:] for lines in blocks(draft)}
    records = []
    for number, passage in enumerate(batch, 1):
        try:
            if str(number) not in drafts:
                raise RecordError("it has no draft")
            records.append(apply_draft(passage, drafts[str(number)]))
            if words := unmarked(records[-1]):
                print(f"{number}: not marked: {' '.join(words)}")
        except RecordError as fault:
            print(f"{number}: FAULT: {fault}")
    if len(records) < len(batch):
        print(f"Nothing was stored, since {len(batch) - len(records)} drafts have faults.")
        return False
    output.write_bytes(gzip.compress("\n".join(map(passages.write, records)).encode(), mtime=0))
    print(
        f"Stored {len(records)} passages with {sum(len(record.facts) for record in records)} facts."
    )
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("show").add_argument("batch", type=Path)
    storing = commands.add_parser("store")
    for name in ("batch", "draft", "output"):
        storing.add_argument(name, type=Path)
    args = parser.parse_args()
    batch = [passages.parse(lines, args.data) for lines in blocks(args.batch)]
    if args.command == "store":
        sys.exit(not store(batch, args.draft, args.output))
    for number, record in enumerate(batch, 1):
        print(f"# {number}", re.sub(r"\s*\n\s*", " ¶ ", record.text), sep="\n", end="\n\n")


if __name__ == "__main__":
    main()
