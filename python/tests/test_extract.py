import datetime
import doctest
import itertools
import json
import pickle
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from support import BORN, TEXTS, command

import ncdre

SCHEMA = """
[[relation]]
name = "lent to"
head = ["ORG"]
examples = ["[head: Norda Credit] lent money to [tail: Halden Rail]."]
"""
DEFINITION: ncdre.Definition = {
    "name": "lent to",
    "head": ["ORG"],
    "examples": ["[head: Norda Credit] lent money to [tail: Halden Rail]."],
}


def lines(extractor: ncdre.Extractor) -> str:
    results = extractor.extract_many({"text": text, "page": 7} for text in TEXTS)
    return "".join(it.to_json() + "\n" for it in results if isinstance(it, ncdre.Document))


def test_the_example_of_the_package_holds() -> None:
    assert doctest.testmod(ncdre)[:2] == (0, 3)


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ({}, []),
        ({"threshold": 0.2, "clues": "all"}, ["--threshold", "0.2", "--clues", "all"]),
        ({"exact": True, "clues": 1}, ["--exact", "--clues", "1"]),
        ({"relations": ["works at", "lent to"]}, ["--relation=works at", "--relation=lent to"]),
    ],
)
def test_records_are_the_commands(
    corpus: Path, options: dict[str, Any], arguments: list[str]
) -> None:
    expected = command("extract", corpus, "--format", "jsonl", *arguments)
    assert '"score"' in expected
    assert lines(ncdre.Extractor(device="cpu", **options)) == expected


def test_a_schema_is_a_file_or_a_list_and_travels_in_a_pickle(corpus: Path, tmp_path: Path) -> None:
    path = tmp_path / "loans.toml"
    path.write_text(SCHEMA)
    expected = command("extract", corpus, "--format", "jsonl", "--schema", path)
    assert '"relation":"lent to"' in expected
    pickled = pickle.dumps(ncdre.Extractor(device="cpu", schema=path))
    path.unlink()
    assert lines(pickle.loads(pickled)) == expected
    assert lines(ncdre.Extractor(device="cpu", schema=[DEFINITION])) == expected


def test_facts_name_their_entities_evidence_and_clues(extractor: ncdre.Extractor) -> None:
    document = extractor.extract(BORN)
    assert document.to_dict() == json.loads(command("extract", "--text", BORN, "--format", "jsonl"))
    assert sorted(map(str, document.distinct_facts)) == [
        "Ada Berg | place of birth | Oslo",
        "Ada Berg | spouse | Jon Holm",
    ]
    assert [str(it) for it in document.facts if it.restatement] == ["Jon Holm | spouse | Ada Berg"]
    [birth] = (fact for fact in document.facts if fact.relation == "P19")
    assert birth.evidence[0].text == "Ada Berg was born in Oslo."
    assert birth.clues[0].text == "born"


def test_offsets_index_the_python_string(extractor: ncdre.Extractor) -> None:
    rng = random.Random(1)
    for _ in range(20):
        text = "".join(rng.choices([*TEXTS, " ", "𝒳", "e\u0301", "\0", "\u2028"], k=6))  # noqa: RUF001
        document = extractor.extract(text)
        spans = [span for entity in document.entities for span in entity.mentions]
        spans += [clue for fact in document.facts for clue in fact.clues]
        assert document.text == text
        assert all(text[span.start : span.end] == span.text for span in spans)
        assert pickle.loads(pickle.dumps(document)) == document


def test_a_persons_decisions_are_kept(extractor: ncdre.Extractor) -> None:
    record = extractor.extract(BORN).to_dict()
    for fact in record["relations"]:
        fact["status"] = "rejected"
    document = extractor.extract(record)
    assert document.facts and not document.distinct_facts
    assert extractor.extract(document.unlabelled()) == extractor.extract(BORN)
    assert not document.raw().entities


def test_the_values_of_a_data_frame_pass_through(extractor: ncdre.Extractor) -> None:
    fields = {"day": datetime.date(2024, 5, 1), "size": np.int64(3), "rank": float("nan")}
    record = extractor.extract({"id": np.int64(7), "text": BORN} | fields).to_dict()
    assert [record[key] for key in ("id", *fields)] == ["7", "2024-05-01", 3, None]


def test_each_bad_row_is_an_error_in_its_turn(extractor: ncdre.Extractor) -> None:
    gene = {"type": "GENE", "mentions": [{"start": 0, "end": 3}]}
    bad: list[tuple[Any, str, str]] = [
        (None, "1", "not NoneType"),
        ({"id": "a"}, "a", '"text" is missing'),
        ({"text": b"Oslo"}, "3", "decoded"),
        ("\ud800", "4", "surrogate"),
        ("a " * 1_000_001, "5", "over the limit"),
        ({"id": 9, "text": BORN, "entities": [gene]}, "9", "GENE"),
        ({"text": "", "entities": [gene]}, "7", "not within the text"),
    ]
    *errors, good = extractor.extract_many([*(row for row, _, _ in bad), BORN])
    assert isinstance(good, ncdre.Document) and good.facts
    for error, (row, document, cause) in zip(errors, bad, strict=True):
        error = pickle.loads(pickle.dumps(error))
        assert isinstance(error, ncdre.InputError)
        assert (error.kind, error.document) == ("input", document)
        with pytest.raises(ncdre.InputError, match=cause):
            extractor.extract(row)


def test_a_stream_reads_only_a_little_ahead(extractor: ncdre.Extractor) -> None:
    counter = itertools.count()
    next(extractor.extract_many(BORN for _ in counter))
    assert next(counter) < 50


def test_results_come_before_the_failure_of_their_source(extractor: ncdre.Extractor) -> None:
    def source() -> Iterator[str]:
        yield from TEXTS
        raise OSError("the disk is gone")

    results = extractor.extract_many(source())
    assert len(list(itertools.islice(results, len(TEXTS)))) == len(TEXTS)
    with pytest.raises(OSError, match="disk"):
        next(results)


@pytest.mark.parametrize("documents", [BORN, {"text": BORN}, pd.DataFrame({"text": TEXTS})])
def test_what_only_looks_like_a_list_is_refused(extractor: ncdre.Extractor, documents: Any) -> None:  # noqa: ANN401
    with pytest.raises(TypeError, match="iterable of documents"):
        extractor.extract_many(documents)


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"model": "missing.ncdre"}, ncdre.ModelError, "missing.ncdre"),
        ({"model": __file__}, ncdre.ModelError, "not an ncdre model"),
        ({"device": "gpu"}, ncdre.DeviceError, "no GPU back end"),
        ({"device": "tpu"}, ncdre.InputError, "tpu"),
        ({"threads": 0}, ncdre.InputError, "threads"),
        ({"threshold": float("nan")}, ncdre.InputError, "threshold"),
        ({"clues": -1}, ncdre.InputError, "clues"),
        ({"schema": __file__}, ncdre.InputError, "the schema: line 1"),
        ({"schema": []}, ncdre.InputError, "no relation"),
        ({"schema": [{"name": "a", "heads": []}]}, ncdre.InputError, "heads"),
        ({"schema": [{"name": "a", "examples": ["b"]}]}, ncdre.InputError, "head: "),
    ],
)
def test_bad_settings_name_their_cause(
    options: dict[str, Any], error: type[ncdre.Error], cause: str
) -> None:
    with pytest.raises(error, match=cause):
        ncdre.Extractor(**options)


def test_a_released_model_opens_and_travels_in_a_pickle(extractor: ncdre.Extractor) -> None:
    released = ncdre.Extractor(Path(__file__).parents[2] / "tests/fixtures/released/released.ncdre")
    assert pickle.loads(pickle.dumps(released)).info == released.info != extractor.info


def test_an_explanation_is_the_commands(extractor: ncdre.Extractor) -> None:
    arguments = ["explain", "--text", BORN, "--head", "berg", "--tail", "Oslo", "--format"]
    explanation = extractor.explain(BORN, "berg", "Oslo")
    assert explanation.to_dict() == json.loads(command(*arguments, "json"))
    assert explanation._repr_svg_() == command(*arguments, "svg")
    assert explanation.scores[0].label == "place of birth"
    assert sum(word.weight for word in explanation.words) == pytest.approx(1, abs=1e-3)

    document = extractor.extract(BORN)
    assert extractor.explain(document, document.entities[0], 1).words == explanation.words
    for tail, cause in [("Bergen", "no entity is called"), ("Berg", "two different")]:
        with pytest.raises(ncdre.InputError, match=cause):
            extractor.explain(document, 0, tail)


def test_text_stays_text_in_a_notebook(extractor: ncdre.Extractor) -> None:
    document = extractor.extract({"id": '"><script>', "text": BORN})
    frame = ElementTree.fromstring(document._repr_html_().replace(" sandbox ", ' sandbox="" ', 1))
    assert frame.attrib["sandbox"] == "" and len(frame) == 0
    assert 'class="heatmap"' in frame.attrib["srcdoc"]
    assert "<script>" not in frame.attrib["srcdoc"]
