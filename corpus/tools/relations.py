"""The guide's names for relations, and what follows from each, from the library's schema."""

import json
import re
from pathlib import Path

_SCHEMA = json.loads(
    (Path(__file__).parents[2] / "core/document/src/relations.json").read_text(encoding="utf-8")
)

LABELS: dict[str, str] = {relation["id"]: relation["label"] for relation in _SCHEMA}
IMPLIES: dict[str, list[str]] = {
    relation["id"]: relation.get("implies", []) for relation in _SCHEMA
}
"""An id after `-` holds from the tail to the head."""

IDS: dict[str, str] = {
    name.replace(" ", "_"): relation["id"]
    for key in ("label", "aliases")
    for relation in _SCHEMA
    for name in ([relation[key]] if key == "label" else relation.get(key, []))
}
"""The guide calls a relation by its label or an alias, with `_` for each space."""

HELD_OUT = re.compile(
    r"portray|played(?: by)?$|role|\blen[dt]|loan|borrow|\bowe|credit|sanction|embargo|diagnos"
    r"|suffer|licen[cs]|investigat|\bprobe|inquir|arrest|detain|filmed|filming|shot (?:in|at)"
)
"""Eight relations and their synonyms are never trained, so that new names can be measured."""
