from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc, Span
from spacy.util import ignore_error
from support import BORN, TEXTS

import ncdre


def test_the_component_gives_the_extractors_facts(extractor: ncdre.Extractor) -> None:
    nlp = spacy.blank("en")
    nlp.add_pipe("ncdre")
    expected = [extractor.extract(text).facts for text in TEXTS]
    assert nlp(BORN)._.ncdre.facts == expected[0]
    assert [doc._.ncdre.facts for doc in nlp.pipe(TEXTS)] == expected
    assert [doc._.ncdre.facts for doc in nlp.pipe(TEXTS, n_process=2, batch_size=2)] == expected
    assert Doc(nlp.vocab).from_bytes(nlp(BORN).to_bytes())._.ncdre.facts == expected[0]


def test_a_saved_pipeline_uses_spacys_entities(tmp_path: Path) -> None:
    nlp = spacy.blank("en")
    nlp.add_pipe("ncdre", config={"use_entities": True, "options": {"relations": ["spouse"]}})
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    doc = nlp.make_doc("🎉 Ada Berg married Jon Holm in Oslo.")
    doc.set_ents([Span(doc, 1, 3, "PERSON"), Span(doc, 4, 6, "PERSON"), Span(doc, 7, 8, "GENE")])
    result = nlp(doc)._.ncdre
    assert [entity.type for entity in result.entities] == ["PERSON", "PERSON", "GENE"]
    assert list(map(str, result.distinct_facts)) == ["Ada Berg | spouse | Jon Holm"]
    assert not nlp(BORN)._.ncdre.entities


def test_a_bad_text_goes_to_spacys_error_handler() -> None:
    nlp = spacy.blank("en")
    nlp.add_pipe("ncdre")
    too_long = Doc(nlp.vocab, words=["a" * 1000] * 2001)
    with pytest.raises(ncdre.InputError, match="over the limit"):
        list(nlp.pipe([too_long, BORN]))
    nlp.set_error_handler(ignore_error)
    assert [doc.text for doc in nlp.pipe([too_long, BORN])] == [BORN]
