"""Finds the facts that English text states about its entities, and the words that each rests on.

>>> import ncdre
>>> fact = ncdre.Extractor().extract("Ada Berg was born in Oslo.").facts[0]
>>> fact.head.name, fact.label, fact.tail.name
('Ada Berg', 'place of birth', 'Oslo')
"""

from ncdre._arrow import to_arrow
from ncdre._document import Clue, Document, Entity, Fact, Span
from ncdre._errors import DeviceError, Error, InputError, ModelError, Notice
from ncdre._explanation import Explanation, Score
from ncdre._extractor import Definition, Extractor
from ncdre._graph import Graph
from ncdre._native import VERSION
from ncdre._read import read

__version__ = VERSION

__all__ = [
    "Clue",
    "Definition",
    "DeviceError",
    "Document",
    "Entity",
    "Error",
    "Explanation",
    "Extractor",
    "Fact",
    "Graph",
    "InputError",
    "ModelError",
    "Notice",
    "Score",
    "Span",
    "read",
    "to_arrow",
]
