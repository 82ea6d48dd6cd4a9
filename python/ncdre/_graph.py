"""The knowledge graph of many documents."""

import itertools
import json
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from ncdre import _native
from ncdre._document import Document, write_json
from ncdre._errors import Error, InputError, Notice


class Graph:
    """The entities and facts of many documents, merged as by `ncdre graph`."""

    errors: list[Error]
    """The errors that stood in the place of documents."""

    def __init__(
        self,
        documents: Iterable[Document | Error],
        *,
        aliases: str | PathLike[str] | Iterable[Mapping[str, Any]] = (),
        all_entities: bool = False,
        all_facts: bool = False,
    ) -> None:
        """Merges documents, and keeps none of them in memory.

        Args:
            documents: Those that `Extractor.extract_many` gives, or that `read` finds with facts.
            aliases: An alias file, or its lines as dicts, which overrule the merging.
            all_entities: Whether named entities that have no fact are nodes too.
            all_facts: Whether inverses, and facts that only restate another, are edges too.
        """
        if isinstance(aliases, str | PathLike):
            lines = Path(aliases).read_text(encoding="utf-8")
        else:
            lines = "\n".join(map(write_json, aliases))
        builder = _native.GraphBuilder(lines, all_entities, all_facts)
        self.errors = []
        for document in documents:
            if isinstance(document, Error):
                self.errors.append(document)
            elif isinstance(document, Document) and document._native.has_entities:
                builder.add(document._native)
            else:
                raise InputError("a graph needs documents with facts: call extract_many first")
        self._native = builder.finish()
        if self.errors:
            message = f"left out {len(self.errors)} failed document(s), which are in Graph.errors"
            warnings.warn(f"{message}; the first: {self.errors[0]}", Notice, stacklevel=2)
        if unused := self._native.unused_aliases:
            message = f"{len(unused)} of the aliases took no entity, such as {unused[0]!r}"
            warnings.warn(message, Notice, stacklevel=2)

    def nodes(self) -> Iterator[dict[str, Any]]:
        """Streams the nodes, as the records of the command's JSON Lines."""
        return self._records(0, self._native.nodes)

    def edges(self) -> Iterator[dict[str, Any]]:
        """Streams the edges, each with its sources."""
        return self._records(self._native.nodes, None)

    def _records(self, start: int, stop: int | None) -> Iterator[dict[str, Any]]:
        with tempfile.TemporaryDirectory() as folder:
            [path] = self._native.write("jsonl", folder)
            with path.open("rb") as lines:
                yield from map(json.loads, itertools.islice(lines, start, stop))

    def write(
        self,
        path: str | PathLike[str],
        format: Literal["jsonl", "graphml", "neo4j", "turtle"] | None = None,
    ) -> None:
        """Writes a file, or for "neo4j" two files in the folder `path`.

        By default the format is told by how `path` ends. No file is replaced until all are whole.
        """
        path = Path(path).resolve()
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise InputError(f"cannot replace {path}: it is a device or a pipe")
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            files = self._native.write(format or path.suffix[1:].lower() or "jsonl", folder)
            if len(files) > 1:
                path.mkdir(exist_ok=True)
            for file in files:
                file.replace(path / file.name if len(files) > 1 else path)

    def __repr__(self) -> str:
        return f"<Graph: {self._native.nodes} nodes, {self._native.edges} edges>"
