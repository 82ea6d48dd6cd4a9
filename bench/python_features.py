"""Times each feature of the Python package on the files of `features.py`, and prints JSON."""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import ncdre

from measure import seconds


def features(size: str) -> dict[str, Callable[[], object]]:
    extractor, text, corpus = ncdre.Extractor(), Path(f"{size}.txt").read_text(), f"{size}.json"
    return {
        "extract": lambda: extractor.extract(text).facts,
        "explain": lambda: extractor.explain(text, 0, 1).words,
        # The package takes a schema only as it loads a model.
        "named relations": lambda: ncdre.Extractor(schema="schema.toml").extract(text).facts,
        "convert": lambda: ncdre.to_arrow(ncdre.read(corpus)),
        "graph": lambda: ncdre.Graph(ncdre.read(corpus)).write("out.graphml"),
    }


def main() -> None:
    os.chdir(sys.argv[1])
    # The first table imports PyArrow and pandas, which is not to be timed.
    ncdre.to_arrow(ncdre.read("small.json"))
    times = defaultdict(list)
    for size in ["small", "large"]:
        for name, work in features(size).items():
            times[name].append(seconds(work))
    print(json.dumps(times))


if __name__ == "__main__":
    main()
