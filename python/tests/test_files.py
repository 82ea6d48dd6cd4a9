import gzip
from pathlib import Path

import pytest
from support import BORN, command

import ncdre


def pdf(trailer: str = "") -> bytes:
    """One page with `BORN`."""
    content = f"BT /F 12 Tf 72 720 Td ({BORN}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
        "/Resources<</Font<</F 5 0 R>>>>>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, value in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{value}\nendobj\n"
    end = f"trailer\n<</Size 6/Root 1 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + end).encode()


FILES = {
    "ada.pdf": pdf(),
    "news.csv.gz": gzip.compress(f"id,author,text\n7,Eva Lund,{BORN}\n".encode()),
    "ada.eml": f"From: Eva Lund <eva@example.com>\nSubject: Ada\n\n{BORN}".encode(),
    "ada.html": f"<!doctype html><html><body><article><p>{BORN}</p></article></html>".encode(),
    "ada.txt": BORN.encode("utf-16"),
    "unnamed.jsonl": f'{{"text": "{BORN}"}}\n'.encode(),
}


def test_files_are_read_as_by_the_command(extractor: ncdre.Extractor, tmp_path: Path) -> None:
    paths = [tmp_path / name for name in FILES]
    for path in paths:
        path.write_bytes(FILES[path.name])
    expected = command("extract", *paths, "--format", "jsonl").splitlines()
    assert len(expected) == len(FILES)
    results = extractor.extract_many(ncdre.read(*paths))
    assert list(results) == [ncdre.Document.from_json(line) for line in expected]


def test_a_bad_line_costs_only_itself(extractor: ncdre.Extractor, tmp_path: Path) -> None:
    path = tmp_path / "old.jsonl"
    path.write_bytes('{"text": "a"}\n{"text": "Zoë"}\n{"text": "b"}\n'.encode("latin-1"))
    _, error, last = extractor.extract_many(ncdre.read(path))
    assert isinstance(error, ncdre.InputError) and isinstance(last, ncdre.Document)
    assert "old.jsonl: line 2: " in str(error) and 'encoding="windows-1252"' in str(error)
    assert list(ncdre.read(path, encoding="windows-1252"))[1] == ncdre.Document("Zoë", id="2")


def test_a_pdf_that_overflows_the_parsers_stack_costs_only_itself(tmp_path: Path) -> None:
    bad, good = tmp_path / "bad.pdf", tmp_path / "good.pdf"
    bad.write_bytes(pdf("/A " + "[(])" * 1_500_000))
    good.write_bytes(pdf())
    error, document = ncdre.read(bad, good)
    assert isinstance(error, ncdre.InputError) and "bad.pdf: its parser crashed" in str(error)
    assert isinstance(document, ncdre.Document) and document.text == BORN


def test_fields_can_be_named_and_what_is_left_out_is_a_warning(tmp_path: Path) -> None:
    path = tmp_path / "notes"
    path.write_text('{"url": "u", "body": "Ada", "entities": [{"type": "PER", "mentions": []}]}\n')
    with pytest.warns(ncdre.Notice, match="no mention"):
        [document] = ncdre.read(path, format="jsonl", text_field="body", id_field="url")
    assert isinstance(document, ncdre.Document) and (document.id, document.text) == ("u", "Ada")


def test_a_missing_file_or_a_folder_fails_at_once(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError):
        ncdre.read(__file__, tmp_path / "missing.txt")
    with pytest.raises(IsADirectoryError):
        ncdre.read(tmp_path)
