"""Writes the corpus, and the partly labelled public sets, as JSON Lines in DATA/corpus."""

import argparse
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import invented
import partial
import passages
from documents import CONTAINS, document
from records import blocks

CORPUS = Path(__file__).parents[1]
LONG_WORDS = 100
# Re-DocRED gives this from memory, and the guide does not. On text that looks the same, the two
# would contradict each other.
UNJUDGED = dict.fromkeys(["web", "wikipedia"], (CONTAINS,))
SCORED = ("dev", "test")


def labelled(data: Path, name: str, *, stated_only: bool = False) -> Iterator[dict[str, Any]]:
    for path in sorted(CORPUS.glob(f"labels/{name}-*.txt.gz")):
        for lines in blocks(path):
            record = passages.parse(lines, data)
            if stated_only:
                record.facts = [fact for fact in record.facts if fact.qualifier != "implied"]
            unjudged = UNJUDGED.get(name, ())
            yield document(record.header, record, unjudged, free_names=name not in SCORED)


def written() -> Iterator[dict[str, Any]]:
    for path in sorted(CORPUS.glob("invented/*.txt.gz")):
        for number, lines in enumerate(blocks(path), 1):
            yield document(f"{path.name.removesuffix('.txt.gz')}-{number}", invented.parse(lines))


def write(path: Path, documents: Iterable[dict[str, Any]]) -> None:
    lines = [json.dumps(it, ensure_ascii=False) + "\n" for it in documents]
    path.write_text("".join(lines), encoding="utf-8")
    print(f"{path.name}: {len(lines)} texts")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument(
        "--model",
        help="a model to find entities in the partly labelled sets, which are otherwise left out",
    )
    parser.add_argument("--ncdre", default="ncdre", help="the command that runs that model")
    args = parser.parse_args()
    folder = args.data / "corpus"
    folder.mkdir(exist_ok=True)
    for name in ("news", "web", "wikipedia", "fire", *SCORED):
        write(folder / f"{name}.jsonl", labelled(args.data, name))
    write(folder / "test-stated.jsonl", labelled(args.data, "test", stated_only=True))
    (folder / "wordings.json").write_text(json.dumps(partial.wikidata_names(args.data)))
    texts = list(written())
    write(folder / "long.jsonl", (it for it in texts if len(it["text"].split()) >= LONG_WORDS))
    write(folder / "short.jsonl", (it for it in texts if len(it["text"].split()) < LONG_WORDS))
    if args.model:
        ncdre = [args.ncdre, "extract", "--model", args.model]
        write(folder / "knowledgenet.jsonl", partial.knowledgenet(args.data, ncdre))
        write(folder / "webred.jsonl", partial.webred(args.data, ncdre))
        write(folder / "fewrel.jsonl", partial.fewrel(args.data, ncdre))


if __name__ == "__main__":
    main()
