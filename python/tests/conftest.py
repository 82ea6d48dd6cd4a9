"""The tests run on the installed wheel, and compare it with the command that `NCDRE_BIN` names."""

import json
from pathlib import Path

import pytest
from support import TEXTS

import ncdre


@pytest.fixture(scope="session")
def extractor() -> ncdre.Extractor:
    return ncdre.Extractor(threads=1, device="cpu")


@pytest.fixture(scope="session")
def corpus(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """`TEXTS` as JSON Lines, with one other field and no ids."""
    path = tmp_path_factory.mktemp("corpus") / "texts.jsonl"
    path.write_text("".join(json.dumps({"text": text, "page": 7}) + "\n" for text in TEXTS))
    return path
