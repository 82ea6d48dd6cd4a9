"""A loaded model with its own threads."""

from __future__ import annotations

import functools
import itertools
import json
import operator
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypedDict

from ncdre import _native
from ncdre._document import Document, Entity, write_json
from ncdre._errors import Error, InputError, ModelError
from ncdre._explanation import Explanation

MAX_THREADS = 1024

Source = str | Mapping[str, Any] | Document


class _Named(TypedDict):
    name: str


class Definition(_Named, total=False):
    """A relation to look for, with the keys of a schema file's `[[relation]]`."""

    head: list[str]
    tail: list[str]
    symmetric: bool
    examples: list[str]
    counterexamples: list[str]


@dataclass(frozen=True, repr=False)
class Settings:
    """All that another process needs to load the same extractor. It refers to no file."""

    model: bytes | None
    threads: int | None
    device: str
    exact: bool
    schema_file: bytes | None
    definitions: str
    relations: tuple[str, ...]
    threshold: float
    clues: int | None
    skip_unknown_types: bool


class Extractor:
    """A loaded model. Threads may share one, and it can be pickled or used after a fork."""

    def __init__(
        self,
        model: str | PathLike[str] | None = None,
        *,
        threads: int | None = None,
        device: Literal["auto", "cpu", "gpu"] = "auto",
        exact: bool = False,
        schema: str | PathLike[str] | Sequence[Definition] | None = None,
        relations: Iterable[str] = (),
        threshold: float = 0.5,
        clues: int | Literal["all"] = 5,
        skip_unknown_types: bool = False,
    ) -> None:
        """Loads a model, and starts its threads.

        Args:
            model: A `.ncdre` file. The default is the bundled model.
            threads: The default is `RAYON_NUM_THREADS`, or else one for each core.
            device: A GPU needs a build with the `wgpu` feature.
            exact: Whether the CPU multiplies in f32. That is slower than int8, and gives the same
                scores on every machine to 1e-4.
            schema: The only relations to look for, as a TOML file or as a list of its tables.
            relations: The names of the only relations to look for, beside those of `schema`.
            threshold: A fact is reported if its score is above this.
            clues: How many clue words each fact carries, or "all" for every word of its passage.
            skip_unknown_types: Whether a given entity of a type that the model lacks is skipped,
                rather than an error.
        """
        if threads is not None and not 1 <= operator.index(threads) <= MAX_THREADS:
            raise InputError(f"threads must be from 1 to {MAX_THREADS}, or None for every core")
        if not 0 <= threshold <= 1:
            raise InputError("threshold must be from 0 to 1")
        if clues != "all" and (isinstance(clues, str) or clues < 0):
            raise InputError('clues must be a whole number, or "all"')
        schema_file, definitions = None, "[]"
        if isinstance(schema, str | PathLike):
            with Path(schema).open("rb") as file:
                schema_file = file.read(_native.MAX_SCHEMA_BYTES + 1)
        elif schema is not None:
            if not schema:
                raise InputError("the schema has no relation")
            definitions = write_json(schema)
        self._load(
            Settings(
                model=None if model is None else _read_model(Path(model)),
                threads=threads,
                device=device,
                exact=exact,
                schema_file=schema_file,
                definitions=definitions,
                relations=(relations,) if isinstance(relations, str) else tuple(relations),
                threshold=threshold,
                clues=None if clues == "all" else clues,
                skip_unknown_types=skip_unknown_types,
            )
        )

    def _load(self, settings: Settings) -> None:
        self._settings, self._loaded = settings, _native.Extractor(settings)

    @property
    def _engine(self) -> _native.Extractor:
        # A forked process has none of its parent's threads.
        if self._loaded.is_inherited:
            self._load(self._settings)
        return self._loaded

    @property
    def device(self) -> str:
        """Where the model runs, such as "the CPU"."""
        return self._engine.device()

    @property
    def info(self) -> dict[str, Any]:
        """The model's `name`, size, `entity_types` and `relations`."""
        info: dict[str, Any] = json.loads(self._engine.info())
        return info

    def extract(self, document: Source) -> Document:
        """Finds the facts of a text, a JSON Lines record or a document.

        Entities are found unless they are given. A confirmed or rejected fact stays as it is, and
        a document that is `done` comes back unchanged.
        """
        return Document._wrap(self._engine.submit(_document(document, "text")._native).wait())

    def extract_many(self, documents: Iterable[Source | Error]) -> Iterator[Document | Error]:
        """Streams documents through all threads, and yields one result for each, in order.

        A bad document gives an `Error` in its turn, which is yielded and not raised. A document
        with no id gets its position, from 1. Only a few documents a thread are read ahead.
        """
        if isinstance(documents, str | bytes | Mapping) or hasattr(documents, "columns"):
            raise TypeError(
                f"give an iterable of documents, such as a list or a column of texts, "
                f"and not a {type(documents).__name__}"
            )
        return self._stream(iter(documents))

    def _stream(self, sources: Iterator[Source | Error]) -> Iterator[Document | Error]:
        engine = self._engine
        jobs: deque[_Job] = deque()
        failure = None
        try:
            for position in itertools.count(1):
                try:
                    source = next(sources)
                except Exception as error:
                    # The documents that came before the caller's iterator failed are not lost.
                    failure = error
                    break
                jobs.append(_Job(engine, source, str(position)))
                while len(jobs) >= engine.queue_length():
                    yield jobs.popleft().result()
            while jobs:
                yield jobs.popleft().result()
        finally:
            # A traceback would otherwise keep the work alive, as it does in a notebook.
            jobs.clear()
        if failure is not None and not isinstance(failure, StopIteration):
            raise failure

    def explain(
        self,
        document: Source,
        head: Entity | int | str,
        tail: Entity | int | str,
        relation: str | None = None,
    ) -> Explanation:
        """Gives the scores and the heatmap of any pair of entities, related or not.

        An entity is also meant by its index, its name or one of its mentions. In a long text, the
        passage is the one that scores the id `relation` highest, or by default any relation.
        """
        native = _document(document, "text")._native
        read, line, svg = self._engine.explain(native, _name(head), _name(tail), relation)
        return Explanation(Document._wrap(read), line, svg)

    def __reduce__(self) -> tuple[object, ...]:
        return load_once, (self._settings,)


class _Job:
    """One document of a stream. Dropping it gives up the work on that document."""

    def __init__(self, engine: _native.Extractor, source: Source | Error, default_id: str) -> None:
        self.id: str | None
        self.work: _native.Pending | Error
        if isinstance(source, Error):
            self.id, self.work = source.document, source
            return
        try:
            document = _document(source, default_id)
            self.id, self.work = document.id, engine.submit(document._native)
        except InputError as error:
            given_id = source.get("id") if isinstance(source, Mapping) else None
            self.id, self.work = default_id if given_id is None else str(given_id), error

    def result(self) -> Document | Error:
        try:
            if isinstance(self.work, Error):
                raise self.work
            return Document._wrap(self.work.wait())
        except Error as error:
            error.document = self.id
            return error.with_traceback(None)
        finally:
            del self.work


@functools.lru_cache(maxsize=2)
def load_once(settings: Settings) -> Extractor:
    """A worker that gets the same extractor with each task loads its model only once."""
    extractor = Extractor.__new__(Extractor)
    extractor._load(settings)
    return extractor


def _read_model(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error


def _document(source: Source, default_id: str) -> Document:
    return source if isinstance(source, Document) else Document(source, default_id)


def _name(entity: Entity | int | str) -> str:
    if isinstance(entity, str):
        return entity
    return f"#{entity.index if isinstance(entity, Entity) else entity}"
