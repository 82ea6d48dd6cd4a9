import csv
import io
from pathlib import Path

import polars as pl
import pytest
from support import BORN, command

import ncdre
from ncdre._arrow import ROWS_PER_BATCH


def test_rows_are_those_of_the_commands_csv(extractor: ncdre.Extractor, corpus: Path) -> None:
    expected = list(csv.DictReader(io.StringIO(command("extract", corpus, "--format", "csv"))))
    table = ncdre.to_arrow(extractor.extract_many(ncdre.read(corpus)))
    assert len(table) > 5
    for row, cells in zip(table.to_pylist(), expected, strict=True):
        assert row.pop("score") == pytest.approx(float(cells.pop("score")), abs=1e-4)
        row |= {"clues": ", ".join(row["clues"]), "page": "7"}
        assert {name: row[name] for name in cells} == cells


def test_pandas_and_polars_take_facts_and_errors(extractor: ncdre.Extractor) -> None:
    table = ncdre.to_arrow(extractor.extract_many([BORN, {"id": "bad"}]))
    assert table.to_pandas().dropna(subset="error")["document"].tolist() == ["bad"]
    assert sorted(pl.DataFrame(table).filter(~pl.col("restatement"))["relation"]) == ["P19", "P26"]


def test_a_table_may_have_no_rows_or_many(extractor: ncdre.Extractor) -> None:
    document = extractor.extract(BORN)
    one, many = ncdre.to_arrow(document), ncdre.to_arrow([document] * ROWS_PER_BATCH)
    assert len(many) == ROWS_PER_BATCH * len(one) > 0
    assert ncdre.to_arrow([]).schema == one.schema
