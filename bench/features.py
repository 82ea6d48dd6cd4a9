"""Times each feature through each interface, on a sentence and on a large input."""

import json
import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

from cases import Record
from measure import seconds
from programs import ROOT, Programs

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
LONG_TEXT_WORDS = 10_000
# Each feature's command, and the extension of its input.
COMMANDS = {
    "extract": ("ncdre extract --format jsonl", "txt"),
    "explain": ("ncdre explain --head #0 --tail #1 --format json", "txt"),
    "named relations": ("ncdre extract --format jsonl --schema schema.toml", "txt"),
    "convert": ("ncdre convert --format csv", "json"),
    "graph": ("ncdre graph --format graphml", "json"),
    "fine-tuning": ("ncdre-train finetune --all --epochs 1 -o tuned.ncdre", "few.json"),
}

# The seconds of each feature that an interface has, on the small input and on the large one.
Times = dict[str, list[float]]


def write_inputs(programs: Programs, folder: Path, records: list[Record]) -> None:
    """The long text comes from the last documents. The other parts make theirs from the first."""
    texts = (json.loads(line)["text"] for line in programs.to_lines(records[-200:]))
    files = {
        "small.txt": "Ada Berg was born in Oslo.",
        "large.txt": " ".join(" ".join(texts).split()[:LONG_TEXT_WORDS]),
        "small.json": json.dumps([SENTENCE]),
        "large.json": json.dumps(records),
        "small.few.json": json.dumps([SENTENCE]),
        "large.few.json": json.dumps(records[:FINE_TUNING_DOCUMENTS]),
        "schema.toml": SCHEMA,
    }
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_text(content, "utf-8")


def through_command(programs: Programs, folder: Path) -> Times:
    def run(command: str, file: str) -> float:
        # Fine-tuning would resume from the last run's checkpoint.
        shutil.rmtree(folder / "tuned.ncdre.run", ignore_errors=True)
        (folder / "tuned.ncdre").unlink(missing_ok=True)
        program, *arguments = command.split()
        line = [str(programs.folder / program), *arguments, file]
        return seconds(partial(subprocess.run, line, cwd=folder, capture_output=True, check=True))

    return {
        name: [run(command, f"{size}.{extension}") for size in ["small", "large"]]
        for name, (command, extension) in COMMANDS.items()
    }


def time_features(programs: Programs, folder: Path, records: list[Record]) -> list[dict[str, str]]:
    """A row for each feature and size. `records` are labelled DocRED documents."""

    def printed_by(*command: str | Path) -> Times:
        times: Times = json.loads(subprocess.check_output([*command, folder], cwd=ROOT))
        return times

    write_inputs(programs, folder, records)
    in_browser = ["npm", "run", "--silent", "bench:features"]
    env = os.environ | {"NCDRE_BENCH": str(folder)}
    subprocess.run(in_browser, cwd=ROOT / "www", env=env, check=True)
    interfaces = {
        "command": through_command(programs, folder),
        "Rust": printed_by("cargo", "bench", "--locked", "--quiet", "--bench", "features", "--"),
        "Python": printed_by(os.environ["NCDRE_PYTHON"], "bench/python_features.py"),
        "npm": json.loads((folder / "npm.json").read_text()),
        "page": json.loads((folder / "page.json").read_text()),
    }
    return [
        {"feature": feature, "input": size}
        | {
            name: f"{times[feature][index]:.3f}" if feature in times else ""
            for name, times in interfaces.items()
        }
        for feature in COMMANDS
        for index, size in enumerate(["a sentence", "large"])
    ]
