"""Scores how `ncdre graph` merges entities, by B-cubed, beside merging equal names.

usage: graph_merging.py NCDRE LINKED.jsonl.gz [EXTRACTED.jsonl]

Each line of LINKED has `text`, and `links`: a list of `{link, type, spans}`, where `link` names the
thing that is meant. The command never sees it. With EXTRACTED, which is `ncdre extract`'s output
for the same texts, its entities are merged, and each link is judged by the one that covers it best.
"""

import gzip
import json
import subprocess
import sys
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def b_cubed(predicted: Sequence[Hashable], gold: Sequence[Hashable]) -> str:
    both = Counter(zip(predicted, gold, strict=True))
    precision, recall = (
        sum(count * count / sizes[pair[side]] for pair, count in both.items()) / len(gold)
        for side, sizes in enumerate([Counter(predicted), Counter(gold)])
    )
    f1 = 2 * precision * recall / (precision + recall)
    return f"precision {100 * precision:.1f}, recall {100 * recall:.1f}, F1 {100 * f1:.1f}"


def given(record: Record) -> Record:
    """The record as a finished document with no facts, so that no model runs."""
    entities = [
        {
            "name": max((record["text"][start:end] for start, end in link["spans"]), key=len),
            "type": link["type"],
            "mentions": [{"start": start, "end": end} for start, end in link["spans"]],
        }
        for link in record["links"]
    ]
    return {"text": record["text"], "entities": entities, "done": True}


def best_cover(link: Record, entities: list[Record]) -> int | None:
    overlaps = Counter(
        index
        for index, entity in enumerate(entities)
        for mention in entity["mentions"]
        for start, end in link["spans"]
        if start < mention["end"] and mention["start"] < end
    )
    return overlaps.most_common(1)[0][0] if overlaps else None


def main(ncdre: str, linked: str, extracted: str | None = None) -> None:
    with gzip.open(linked, "rt", encoding="utf-8") as file:
        records = [json.loads(line) for line in file]
    documents = [given(record) for record in records]
    if extracted:
        documents = [json.loads(line) for line in Path(extracted).read_bytes().splitlines()]
    lines = "".join(json.dumps(it | {"id": str(at)}) + "\n" for at, it in enumerate(documents))
    command = [ncdre, "graph", "--all-entities"]
    output = subprocess.run(command, input=lines.encode(), stdout=subprocess.PIPE, check=True)
    node_of = {
        (int(entity["document"]), entity["entity"]): line["node"]
        for line in map(json.loads, output.stdout.splitlines())
        for entity in line.get("entities", [])
    }
    gold: list[str] = []
    nodes: list[Hashable] = []
    names: list[Hashable] = []
    for at, (record, document) in enumerate(zip(records, documents, strict=True)):
        for number, link in enumerate(record["links"]):
            index = best_cover(link, document["entities"]) if extracted else number
            # A link that no entity covers is a cluster of its own.
            alone = len(gold)
            gold.append(link["link"])
            nodes.append(node_of.get((at, index), alone))
            names.append(alone if index is None else document["entities"][index]["name"].lower())
    print(f"{len(gold)} entities of {len(set(gold))} things")
    print("equal names:", b_cubed(names, gold))
    print("ncdre graph:", b_cubed(nodes, gold))


if __name__ == "__main__":
    main(*sys.argv[1:])
