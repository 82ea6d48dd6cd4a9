import json
from pathlib import Path

import pytest
from support import BORN, command

import ncdre


@pytest.fixture(scope="module")
def graph(extractor: ncdre.Extractor, corpus: Path) -> ncdre.Graph:
    return ncdre.Graph(extractor.extract_many(ncdre.read(corpus)))


def test_nodes_and_edges_are_the_commands(graph: ncdre.Graph, corpus: Path) -> None:
    records = [json.loads(line) for line in command("graph", corpus).splitlines()]
    assert list(graph.nodes()) == [record for record in records if "node" in record]
    assert list(graph.edges()) == [record for record in records if "head" in record] != []


def test_files_are_the_commands(graph: ncdre.Graph, corpus: Path, tmp_path: Path) -> None:
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    ours.mkdir()
    theirs.mkdir()
    for name in ("graph.graphml", "graph.ttl"):
        graph.write(ours / name)
        command("graph", corpus, "-o", theirs / name)
    graph.write(ours, "neo4j")
    command("graph", corpus, "-o", theirs, "--format", "neo4j")
    written, expected = ({p.name: p.read_bytes() for p in it.iterdir()} for it in (ours, theirs))
    assert written == expected


def test_a_failed_write_keeps_the_old_file(graph: ncdre.Graph, tmp_path: Path) -> None:
    path = tmp_path / "notes.docx"
    path.write_text("mine")
    with pytest.raises(ncdre.InputError, match="docx"):
        graph.write(path)
    assert [it.read_text() for it in tmp_path.iterdir()] == ["mine"]


def test_aliases_overrule_and_what_is_left_out_is_a_warning(extractor: ncdre.Extractor) -> None:
    aliases = ({"name": "Christiania", "aliases": ["Oslo"]}, {"name": "Bergen", "aliases": []})
    with pytest.warns(ncdre.Notice) as warnings:
        graph = ncdre.Graph(extractor.extract_many([{"id": "bad"}, BORN]), aliases=aliases)
    assert "Christiania" in [node["name"] for node in graph.nodes()]
    assert [error.document for error in graph.errors] == ["bad"]
    failed, unused = (str(warning.message) for warning in warnings)
    assert "1 failed" in failed and "Bergen" in unused


def test_documents_that_no_model_has_read_are_refused(corpus: Path) -> None:
    with pytest.raises(ncdre.InputError, match="extract_many"):
        ncdre.Graph(ncdre.read(corpus))
