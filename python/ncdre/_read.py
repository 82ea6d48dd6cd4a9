"""The documents of files."""

import errno
import json
import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from ncdre import _native
from ncdre._document import Document
from ncdre._errors import InputError, Notice

_Item = Document | InputError | Notice


def read(
    *paths: str | PathLike[str],
    format: str | None = None,
    encoding: str | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
) -> Iterator[Document | InputError]:
    """Streams the documents of files, which may be gzipped, in any format of the command but brat.

    A bad document gives an `InputError` in its turn, which is yielded and not raised. What a file
    had to leave out is a `Notice` warning at its end.

    Args:
        paths: A missing file or a folder raises an `OSError` at once.
        format: A name such as "csv". By default it is told from each file's start and name.
        encoding: That of the files that are not UTF-8 and have no byte-order mark.
        text_field: The key or column that holds the text.
        id_field: The key or column that holds the id.
    """
    for path in map(Path, paths):
        path.stat()
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, "give the files of this folder", os.fspath(path))
    options = {
        "format": format,
        "textField": text_field,
        "idField": id_field,
        "qualifyIds": len(paths) > 1,
    }
    return _documents([os.fspath(path) for path in paths], encoding, json.dumps(options))


def _documents(
    paths: Iterable[str], encoding: str | None, options: str
) -> Iterator[Document | InputError]:
    for path in paths:
        for item in _items(path, encoding, options, reads_pdf=False):
            if isinstance(item, Notice):
                warnings.warn(item, stacklevel=2)
            else:
                yield item


def _items(path: str, encoding: str | None, options: str, reads_pdf: bool) -> Iterator[_Item]:
    reader = _native.Reader(path, encoding, options, reads_pdf)
    while isinstance(item := reader.next(), _native.Document | str):
        yield InputError(f"{path}: {item}") if isinstance(item, str) else Document._wrap(item)
    if item is None:
        yield from _pdf_items(path, options)
    else:
        yield from (Notice(f"{path}: {notice}") for notice in item)


def _pdf_items(path: str, options: str) -> list[_Item]:
    """Reads a PDF in a process of its own, since one can overflow its parser's stack."""
    program = "import sys; sys.path[:] = sys.argv[3:]; import ncdre._read as it; it._serve_pdf()"
    command = [sys.executable, "-c", program, path, options, *map(str, sys.path)]
    worker = subprocess.run(command, capture_output=True, check=False)
    if worker.returncode != 0:
        return [InputError(f"{path}: its parser crashed, so it may be damaged or nested too deep")]
    items: list[_Item] = pickle.loads(worker.stdout)
    return items


def _serve_pdf() -> None:
    pickle.dump(list(_items(sys.argv[1], None, sys.argv[2], reads_pdf=True)), sys.stdout.buffer)
