"""Checks that an installed Python package writes the command's JSON Lines, and times both.

Each is a whole process on the CPU, so the package's time includes the start of Python.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measure import print_table, spread
from programs import with_threads

PROGRAM = """
import sys, ncdre
for result in ncdre.Extractor(device="cpu").extract_many(ncdre.read(sys.argv[1])):
    sys.stdout.buffer.write(result.to_json().encode() + b"\\n")
"""


def run(command: list[str], threads: int, folder: str) -> tuple[bytes, dict[str, float]]:
    """The output of a process, and its seconds of processor time and by the clock."""
    output = Path(folder, "output")
    with output.open("wb") as file:
        before, start = os.times(), time.perf_counter()
        subprocess.run(command, cwd=folder, env=with_threads(threads), stdout=file, check=True)
        after, elapsed = os.times(), time.perf_counter() - start
    user = after.children_user - before.children_user
    system = after.children_system - before.children_system
    return output.read_bytes(), {"processor": user + system, "clock": elapsed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="a Python that has the package")
    parser.add_argument("ncdre", type=Path, help="the command")
    parser.add_argument("documents", type=Path, help="a file that both read without an error")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    python, ncdre, documents = (
        str(path.absolute()) for path in (args.python, args.ncdre, args.documents)
    )
    commands = {
        "command": [ncdre, "extract", "--backend", "cpu", "--format", "jsonl", documents],
        "package": [python, "-c", PROGRAM, documents],
    }
    outputs = set()
    times: dict[str, list[dict[str, float]]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as folder:
        for index in range(args.rounds):
            for name in sorted(commands, reverse=index % 2 == 1):
                output, seconds = run(commands[name], args.threads, folder)
                outputs.add(output)
                times[name].append(seconds)
    if len(outputs) > 1:
        raise SystemExit("the outputs differ")

    def row(kind: str) -> dict[str, str]:
        command, package = ([seconds[kind] for seconds in times[name]] for name in commands)
        return {
            "Time": kind,
            "Command, s": f"{statistics.median(command):.2f}",
            "Package, s": f"{statistics.median(package):.2f}",
            "Ratio": spread(a / b for a, b in zip(package, command, strict=True)),
        }

    count = outputs.pop().count(b"\n")
    print_table(f"{count} documents, with the same output", [row("processor"), row("clock")])


if __name__ == "__main__":
    main()
