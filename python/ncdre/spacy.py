"""A spaCy pipeline component. After `nlp.add_pipe("ncdre")`, `doc._.ncdre` is a `Document`."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc

from ncdre import _native
from ncdre._document import Document, write_json
from ncdre._errors import Error, InputError
from ncdre._extractor import Extractor

KEY = "ncdre"


class Component(Pipe):
    """Finds the facts of each `Doc`, whose own annotations stay as they are."""

    def __init__(self, name: str, extractor: Extractor, use_entities: bool) -> None:
        self.name, self.extractor, self.use_entities = name, extractor, use_entities

    def __call__(self, doc: Doc) -> Doc:
        source = self._source(doc)
        if isinstance(source, Error):
            raise source
        return _annotate(doc, self.extractor.extract(source))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        docs, ahead = itertools.tee(stream)
        results = self.extractor.extract_many(map(self._source, ahead))
        for result, doc in zip(results, docs, strict=True):
            try:
                if isinstance(result, Error):
                    raise result
                yield _annotate(doc, result)
            except Error as error:
                self.get_error_handler()(self.name, self, [doc], error)

    def _source(self, doc: Doc) -> str | Document | InputError:
        if not self.use_entities:
            return doc.text
        ents = [{"start": it.start_char, "end": it.end_char, "label": it.label_} for it in doc.ents]
        try:
            if not ents:
                return Document({"text": doc.text, "entities": []})
            record = write_json({"text": doc.text, "ents": ents})
            return Document._wrap(_native.Document.from_spacy(record))
        except InputError as error:
            return error


@Language.factory(
    KEY, default_config={"use_entities": False, "options": {}}, assigns=[f"doc._.{KEY}"]
)
def make_component(
    nlp: Language, name: str, use_entities: bool, options: dict[str, Any]
) -> Component:
    """With `use_entities`, the entities are `doc.ents`. `options` are those of `Extractor`."""
    return Component(name, Extractor(**{"skip_unknown_types": True} | options), use_entities)


def _annotate(doc: Doc, result: Document) -> Doc:
    # As JSON, it survives `Doc.to_bytes` and the way back from another process.
    doc.user_data[KEY] = result.to_json()
    return doc


def _result(doc: Doc) -> Document | None:
    return Document.from_json(doc.user_data[KEY]) if KEY in doc.user_data else None


Doc.set_extension(KEY, getter=_result, force=True)
