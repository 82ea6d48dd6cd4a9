"""Exceptions, by what is at fault."""

from typing import ClassVar


class Error(Exception):
    """Any of ncdre's errors. In a stream, one stands in the place of each document that failed."""

    kind: ClassVar[str]
    """`"input"`, `"model"` or `"device"`, as in the command's JSON."""

    document: str | None = None
    """In a stream, the id of the document that failed, if it is known."""


class InputError(Error, ValueError):
    """A text, a file or an argument is at fault. The extractor works as before."""

    kind = "input"


class ModelError(Error):
    """The model file is unreadable, damaged or too new."""

    kind = "model"


class DeviceError(Error):
    """The CPU or the GPU failed, or there is no GPU where one was demanded."""

    kind = "device"


class Notice(UserWarning):
    """Something was left out, changed or assumed."""
