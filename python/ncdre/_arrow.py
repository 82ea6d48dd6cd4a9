"""Facts as an Arrow table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ncdre._document import Document
from ncdre._errors import Error

if TYPE_CHECKING:
    import pyarrow as pa

# This bounds the rows that are held as Python objects.
ROWS_PER_BATCH = 4096


def to_arrow(documents: Document | Iterable[Document | Error]) -> pa.Table:
    """A row for each fact that nobody has rejected, and for each error. It needs pyarrow.

    An error's row has only `document` and `error`. For pandas, call the table's `to_pandas`, and
    for Polars give it to `polars.from_arrow`.
    """
    import pyarrow as pa

    results = [documents] if isinstance(documents, Document) else documents
    return pa.Table.from_batches(batches(results), schema())


def schema() -> pa.Schema:
    import pyarrow as pa

    texts = ["document", "head", "head_type", "relation", "label", "tail", "tail_type"]
    return pa.schema(
        dict.fromkeys(texts, pa.string())
        | {
            "score": pa.float64(),
            "status": pa.string(),
            "suggested": pa.bool_(),
            "restatement": pa.bool_(),
            "clues": pa.list_(pa.string()),
            "evidence": pa.string(),
            "error": pa.string(),
        }
    )


def batches(results: Iterable[Document | Error]) -> Iterator[pa.RecordBatch]:
    import pyarrow as pa

    rows: list[dict[str, Any]] = []
    for result in results:
        rows.extend(_rows(result))
        if len(rows) >= ROWS_PER_BATCH:
            yield pa.RecordBatch.from_pylist(rows, schema())
            rows = []
    if rows:
        yield pa.RecordBatch.from_pylist(rows, schema())


def _rows(result: Document | Error) -> Iterator[dict[str, Any]]:
    if isinstance(result, Error):
        yield {"document": result.document, "error": str(result)}
        return
    if not isinstance(result, Document):
        raise TypeError(f"give the results of an Extractor, and not a {type(result).__name__}")
    for fact, evidence in zip(result.facts, result._native.evidence_texts(), strict=True):
        if fact.status != "rejected":
            yield {
                "document": result.id,
                "head": fact.head.name,
                "head_type": fact.head.type,
                "relation": fact.relation,
                "label": fact.label,
                "tail": fact.tail.name,
                "tail_type": fact.tail.type,
                "score": fact.score,
                "status": fact.status,
                "suggested": fact.suggested,
                "restatement": fact.restatement,
                "clues": [clue.text for clue in fact.clues],
                "evidence": evidence,
            }
