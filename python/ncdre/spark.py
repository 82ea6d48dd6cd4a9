"""Extraction on a Spark cluster, whose workers all need this package."""

import dataclasses
from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StringType, StructField, StructType

from ncdre import _arrow
from ncdre._errors import InputError
from ncdre._extractor import Extractor, Settings, load_once


def extract(
    texts: DataFrame,
    extractor: Extractor | None = None,
    *,
    text_column: str = "text",
    id_column: str = "id",
) -> DataFrame:
    """Gives the rows of `ncdre.to_arrow`, in which `document` is the value of `id_column`.

    Each Python worker loads the model once. Unless `extractor` sets `threads`, a task takes as many
    as `spark.task.cpus`. A text that fails gives a row with an `error`, and the job goes on.
    """
    chosen = texts.select(texts[id_column].alias("id"), texts[text_column].alias("text"))
    id_type, text_type = (field.dataType for field in chosen.schema.fields)
    if not isinstance(text_type, StringType):
        raise InputError(f"the column {text_column!r} holds {text_type.simpleString()}, not text")
    _, *facts = from_arrow_schema(_arrow.schema()).fields
    schema = StructType([StructField("document", id_type), *facts])
    return chosen.mapInArrow(partial(_facts, (extractor or Extractor())._settings), schema)


def _facts(settings: Settings, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    task = TaskContext.get()
    if task is not None and settings.threads is None:
        settings = dataclasses.replace(settings, threads=task.cpus())
    extractor = load_once(settings)
    for batch in batches:
        # A row's index stands in for its id, which may be null or of any type.
        rows = ({"id": index, "text": text.as_py()} for index, text in enumerate(batch["text"]))
        for facts in _arrow.batches(extractor.extract_many(rows)):
            ids = batch["id"].take(facts["document"].cast(pa.int64()))
            yield pa.RecordBatch.from_arrays([ids, *facts.columns[1:]], facts.schema.names)
