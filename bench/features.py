"""Times each feature through the command, on a sentence and on a large input."""

import json
import shutil
import subprocess
from functools import partial
from pathlib import Path

from cases import Record
from measure import seconds
from programs import Programs

SENTENCE: Record = {
    "title": "sentence",
    "sents": [["Ada", "Berg", "was", "born", "in", "Oslo", "."]],
    "vertexSet": [
        [{"name": "Ada Berg", "sent_id": 0, "pos": [0, 2], "type": "PER"}],
        [{"name": "Oslo", "sent_id": 0, "pos": [5, 6], "type": "LOC"}],
    ],
    "labels": [{"h": 0, "t": 1, "r": "P19", "evidence": [0]}],
}
SCHEMA = """[[relation]]
name = "lent to"
examples = [
  "[head: Corvo Bank] lent $4 million to [tail: Tarnwell Labs].",
  "[tail: Halden Rail] borrowed the money from [head: Norda Credit].",
]
"""
FINE_TUNING_DOCUMENTS = 20


def time_features(
    programs: Programs, folder: Path, long_text: Path, records: list[Record]
) -> list[dict[str, str]]:
    """A row for each feature. `records` are labelled DocRED documents."""
    folder.mkdir(exist_ok=True)
    files = {
        "sentence.txt": "Ada Berg was born in Oslo.",
        "sentence.json": json.dumps([SENTENCE]),
        "corpus.json": json.dumps(records),
        "few.json": json.dumps(records[:FINE_TUNING_DOCUMENTS]),
        "schema.toml": SCHEMA,
    }
    for name, content in files.items():
        (folder / name).write_text(content, "utf-8")
    # Each has the small input, the large one, and the large one's description.
    text = "sentence.txt", str(long_text), "10,000 words"
    corpus = "sentence.json", "corpus.json", f"{len(records):,} labelled documents"
    few = "sentence.json", "few.json", f"{FINE_TUNING_DOCUMENTS} labelled documents"
    features = {
        "extract": ("ncdre extract --format jsonl", text),
        "explain": ("ncdre explain --head #0 --tail #1 --format json", text),
        "named relations": ("ncdre extract --format jsonl --schema schema.toml", text),
        "convert": ("ncdre convert --format csv", corpus),
        "graph": ("ncdre graph --format graphml", corpus),
        "fine-tuning, one epoch": ("ncdre-train finetune --all --epochs 1 -o tuned.ncdre", few),
    }

    def run(command: str, file: str) -> str:
        # Fine-tuning would resume from the last run's checkpoint.
        shutil.rmtree(folder / "tuned.ncdre.run", ignore_errors=True)
        (folder / "tuned.ncdre").unlink(missing_ok=True)
        program, *arguments = command.split()
        line = [str(programs.folder / program), *arguments, file]
        work = partial(subprocess.run, line, cwd=folder, capture_output=True, check=True)
        return f"{seconds(work):.2f}"

    return [
        {"feature": name, "a sentence": run(command, small)}
        | {"large input": described, "its time": run(command, large)}
        for name, (command, (small, large, described)) in features.items()
    ]
