"""Runs the real `ncdre` and `ncdre-train`."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import seconds

ROOT = Path(__file__).parent.parent


def with_threads(threads: int) -> dict[str, str]:
    return os.environ | {"RAYON_NUM_THREADS": str(threads)}


@dataclass(frozen=True)
class Programs:
    folder: Path
    backend: str = "cpu"

    @property
    def extract_command(self) -> list[str]:
        options = ["--backend", self.backend, "--format", "jsonl", "--ignore-decisions"]
        return [str(self.folder / "ncdre"), "extract", *options]

    def has_real_gpu(self) -> bool:
        info = subprocess.check_output([self.folder / "ncdre", "info"], text=True)
        return re.search(r"^auto picks\s+wgpu", info, re.MULTILINE) is not None

    def to_lines(self, records: list[dict[str, Any]]) -> list[str]:
        """Converts DocRED records to JSON Lines."""
        command = [str(self.folder / "ncdre"), "convert", "--format", "jsonl"]
        done = subprocess.run(
            command, input=json.dumps(records).encode(), capture_output=True, check=True
        )
        return [line.decode() for line in done.stdout.splitlines()]

    @contextmanager
    def serving(self, threads: int, *options: str) -> Iterator[Callable[[str], str]]:
        """A running `ncdre extract`, as a function from a line to its answer."""
        with subprocess.Popen(
            [*self.extract_command, *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=with_threads(threads),
            encoding="utf-8",
        ) as process:

            def answer(line: str) -> str:
                assert process.stdin and process.stdout
                print(line, file=process.stdin, flush=True)
                return str(process.stdout.readline())

            yield answer

    def extract(self, path: Path, threads: int) -> float:
        """Times a whole run of `ncdre extract` on a file, in seconds."""
        command = [*self.extract_command, str(path)]
        env = with_threads(threads)
        return seconds(lambda: subprocess.run(command, env=env, capture_output=True, check=True))

    def peak_megabytes(self, text: str, threads: int) -> str:
        """The peak resident memory, read from Linux's /proc while the process awaits input."""
        with self.serving(threads) as answer:
            answer(json.dumps({"text": text}))
            children = Path(f"/proc/self/task/{os.getpid()}/children")
            if not children.exists():
                return "not measured"
            status = Path(f"/proc/{children.read_text().split()[-1]}/status").read_text()
        return f"{int(re.findall(r'VmHWM:(.*)kB', status)[0]) * 1024 / 1e6:.0f}"

    def training_step(self, recipe: str, folder: Path, threads: int) -> float:
        """The seconds per step that the trainer reports for its last epoch."""
        (folder / "recipe.toml").write_text(recipe)
        (folder / "run/steps.checkpoint").unlink(missing_ok=True)
        command = [str(self.folder / "ncdre-train"), "train", "recipe.toml", "--run", "run"]
        done = subprocess.run(
            [*command, "--backend", self.backend],
            cwd=folder,
            env=with_threads(threads),
            capture_output=True,
            check=True,
            text=True,
        )
        return float(re.findall(r"([\d.]+) s a step", done.stderr)[-1])
