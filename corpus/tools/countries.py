"""Tells which country a name or a nationality word stands for, from the library's table."""

from pathlib import Path

from records import Record

_TABLE = Path(__file__).parents[2] / "core/document/src/countries.txt"


def _key(name: str) -> str:
    return name.replace(".", "").strip().lower().removeprefix("the ")


def _countries() -> dict[str, str]:
    countries: dict[str, str] = {}
    for line in _TABLE.read_text(encoding="utf-8").splitlines():
        names, words = (list(filter(None, map(_key, part.split(",")))) for part in line.split(";"))
        countries |= dict.fromkeys([*names, *words, *(f"{word}s" for word in words)], names[0])
    return countries


COUNTRIES = _countries()


def countries_in(record: Record) -> dict[int, str]:
    """The country that each of the record's places stands for, by the entity's number."""
    return {
        number: COUNTRIES[key]
        for number, entity in record.entities.items()
        for key in (_key(record.words(span)) for span in entity.mentions)
        if entity.type == "L" and key in COUNTRIES
    }
