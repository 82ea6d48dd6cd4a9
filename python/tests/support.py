import os
import subprocess
from pathlib import Path

BORN = "Ada Berg was born in Oslo. Berg later married Jon Holm."
TEXTS = [
    BORN,
    "🎉 Zoë Müller, a German chemist, works for Siemens in Munich.",
    "",
    "Corvo Bank lent $4 million to Tarnwell Labs. Tarnwell Labs was founded by Ada Berg in 2011.",
    "Oslo is the capital of Norway.\r\n\r\nTelenor is based in Oslo.",
    "It rained.",
]


def command(*arguments: str | Path) -> str:
    """What the command prints, when it runs on the CPU."""
    line = [os.environ["NCDRE_BIN"], *arguments, "--backend", "cpu"]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
