"""Turns the public sets that judge only some relations, or one pair, into ncdre's JSON documents.

They mark only the arguments of their facts, so a model finds the entities.
"""

import csv
import gzip
import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from documents import Triple, fact_json, implied
from records import Span
from relations import HELD_OUT, LABELS
from sources import join_tokens, json_lines

Json = dict[str, Any]

# Each property's head type, and the relations that can express it. A "-" reverses a relation.
PROPERTIES = {
    "SUBSIDIARY_OF": ("ORG", ["P749"]),
    "HEADQUARTERS": ("ORG", ["P159"]),
    "FOUNDED_BY": ("ORG", ["P112"]),
    "DATE_FOUNDED": ("ORG", ["P571"]),
    "CEO": ("ORG", ["P169"]),
    "EMPLOYEE_OR_MEMBER_OF": ("PER", ["P108", "P463", "P54", "P102", "P241", "-P488"]),
    "EDUCATED_AT": ("PER", ["P69"]),
    "POLITICAL_AFFILIATION": ("PER", ["P102"]),
    "NATIONALITY": ("PER", ["P27"]),
    "PLACE_OF_BIRTH": ("PER", ["P19"]),
    "PLACE_OF_RESIDENCE": ("PER", ["P551", "P19", "P937"]),
    "DATE_OF_BIRTH": ("PER", ["P569"]),
    "DATE_OF_DEATH": ("PER", ["P570"]),
    "SPOUSE": ("PER", ["P26"]),
    "CHILD_OF": ("PER", ["-P40"]),
}
# KnowledgeNet's wider properties leave these relations' absence certain. Others have one relation.
JUDGED = {"EMPLOYEE_OR_MEMBER_OF": ["P108", "P463", "P54"], "PLACE_OF_RESIDENCE": ["P551"]}
LEAST_AGREEING_RATERS = 4
FEWREL_SENTENCES_PER_RELATION = 90
LONGEST_NAME_WORDS = 5


def read(texts: list[str], ncdre: list[str]) -> list[Json]:
    """Runs the command `ncdre` for each text's entities, and every fact that is at all likely."""
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    options = ["--backend", "cpu", "--format", "jsonl", "--threshold", "0.02", "--clues", "0"]
    done = subprocess.run(
        [*ncdre, *options], input=lines.encode(), stdout=subprocess.PIPE, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def entities_at(reading: Json, span: Span) -> list[int]:
    return [
        index
        for index, entity in enumerate(reading["entities"])
        if any(
            mention["start"] < span[1] and span[0] < mention["end"]
            for mention in entity["mentions"]
        )
    ]


def knowledgenet(data: Path, ncdre: list[str]) -> Iterator[Json]:
    rows = [
        row
        for row in json_lines(data / "knowledgenet/train.jsonl.gz")
        if all(f["offsets_ok"] for f in row["facts"])
    ]
    for row, reading in zip(rows, read([row["text"] for row in rows], ncdre), strict=True):
        scores = {
            (fact["head"], fact["relation"], fact["tail"]): fact["score"]
            for fact in reading["relations"]
        }
        facts: list[Triple] = []
        ignored: set[tuple[int, int]] = set()
        for fact in row["facts"]:
            head_type, relations = PROPERTIES[fact["property"]]
            heads, tails = (
                entities_at(reading, (fact[side]["start"], fact[side]["end"]))
                for side in ("subject", "object")
            )
            pairs = [(head, tail) for head in heads for tail in tails if head != tail]
            if len(pairs) != 1 or reading["entities"][heads[0]]["type"] != head_type:
                ignored.update(pairs, (pair[::-1] for pair in pairs))
                continue
            head, tail = pairs[0]
            choices = [
                (tail, it[1:], head) if it.startswith("-") else (head, it, tail) for it in relations
            ]
            # The model picks among the relations that a wide property stands for.
            facts.append(
                max(
                    choices,
                    key=lambda triple: max(scores.get(triple, 0.0), 0.5 * (triple == choices[0])),
                )
            )
        judged = [
            it.lstrip("-")
            for name in row["annotated"]
            for it in JUDGED.get(name, PROPERTIES[name][1])
        ]
        yield {
            "id": f"knowledgenet-{row['doc']}-{row['start']}",
            "text": row["text"],
            "entities": reading["entities"],
            "relations": [
                fact_json(triple, True) for triple in implied({triple: [] for triple in facts})
            ],
            "done": True,
            "judged": judged,
            "ignored_pairs": sorted(ignored),
        }


def webred(data: Path, ncdre: list[str]) -> Iterator[Json]:
    """The sentences on which the raters agree, and in which each argument is exactly one entity."""
    rows = [
        row
        for row in json_lines(data / "webred/webred_5.jsonl.gz")
        if row["relation_id"] in LABELS
        and max(row["num_pos_raters"], row["num_raters"] - row["num_pos_raters"])
        >= LEAST_AGREEING_RATERS
    ]
    texts = [re.sub(r"(?:SUBJ|OBJ)\{(.*?)\}", r"\1", row["sentence"]) for row in rows]
    for number, (row, reading) in enumerate(zip(rows, read(texts, ncdre), strict=True), 1):
        sides: dict[str, set[int]] = {"SUBJ": set(), "OBJ": set()}
        removed = 0
        for found in re.finditer(r"(SUBJ|OBJ)\{(.*?)\}", row["sentence"]):
            start = found.start() - removed
            sides[found[1]].update(entities_at(reading, (start, start + len(found[2]))))
            removed += len(found[0]) - len(found[2])
        if len(sides["SUBJ"]) == len(sides["OBJ"]) == 1 and sides["SUBJ"] != sides["OBJ"]:
            triple = (sides["SUBJ"].pop(), row["relation_id"], sides["OBJ"].pop())
            yield {
                "id": f"webred-{number}",
                "text": reading["text"],
                "entities": reading["entities"],
                "relations": [fact_json(triple, row["num_pos_raters"] >= LEAST_AGREEING_RATERS)],
                "judged": [row["relation_id"]],
            }


def wikidata_names(data: Path) -> dict[str, list[str]]:
    """Each property's label and then its aliases, without those that are long or held out."""
    with gzip.open(data / "wikidata/properties.csv.gz", "rt", encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines))
    return {
        row["ID"]: [
            name
            for name in [row["label"], *row["aliases"].split(", ")]
            if 0 < len(name.split()) <= LONGEST_NAME_WORDS
            and "(" not in name
            and not HELD_OUT.search(name)
        ]
        for row in rows
        if not HELD_OUT.search(row["label"])
    }


def fewrel(data: Path, ncdre: list[str]) -> Iterator[Json]:
    """Sentences for the relations that the model lacks, which teach it to read new names."""
    names, counts = wikidata_names(data), Counter[str]()
    rows = []
    for row in json_lines(data / "fewrel/sentences.jsonl.gz"):
        counts[row["relation"]] += 1
        is_new = row["relation"] not in LABELS and names.get(row["relation"])
        if is_new and counts[row["relation"]] <= FEWREL_SENTENCES_PER_RELATION:
            rows.append(row)
    texts = [join_tokens(row["tokens"]) for row in rows]
    readings = read([text for text, _ in texts], ncdre)
    for number, (row, (_, tokens), reading) in enumerate(zip(rows, texts, readings, strict=True)):
        heads, tails = (
            entities_at(reading, (tokens[start][0], tokens[end - 1][1]))
            for start, end in (row["head"], row["tail"])
        )
        if len(heads) == len(tails) == 1 and heads != tails:
            relation, label = f"~{row['relation']}", {"label": names[row["relation"]][0]}
            yield {
                "id": f"fewrel-{number}",
                "text": reading["text"],
                "entities": reading["entities"],
                "relations": [
                    fact_json((heads[0], relation, tails[0]), True) | label,
                    fact_json((tails[0], relation, heads[0]), False) | label,
                ],
                "judged": [relation],
            }
