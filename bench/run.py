"""The benchmark behind docs/performance.md. `cargo xtask bench` sets it up and runs it."""

import argparse
import hashlib
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from cases import Case, Record, choose, read_records
from features import time_features
from measure import ROUNDS, comparison, medians, print_table, seconds, spread, time_interleaved
from peers import RelationPass, onnx_runtime, open_vino
from programs import ROOT, Programs, with_threads

MODEL = ROOT / "models/bundled.ncdre"
CORES = os.cpu_count() or 1
STAGES = ["entities, if not given", "words and passages", "encoder and I-Decoder", "all pairs"]
TRAINING_STEPS = 8
GPU_CORPUS_COPIES = 10
# `cargo xtask bench --avx2` sets this. ONNX Runtime has no such switch, so it is then left out.
HELD_TO_AVX2 = os.environ.get("NCDRE_MAX_ISA") == "avx2"

Contenders = dict[str, Callable[[], Any]]


def peer_versions() -> dict[str, str]:
    return {name: version(name) for name in ["torch", "onnxruntime", "openvino", "nncf"]}


class Bench:
    def __init__(self, programs: Programs, folder: Path, records: list[Record]) -> None:
        self.programs, self.folder, self.records = programs, folder, records
        self.peer = RelationPass(MODEL)
        self.cases = choose(records, self.peer.tokenizer)
        self.lines = programs.to_lines([case.record for case in self.cases])
        self.texts = [json.loads(line)["text"] for line in programs.to_lines(records[:200])]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "cases.jsonl").write_text("\n".join(self.lines), "utf-8")
        (folder / "long.txt").write_text(self.words(10_000), "utf-8")

    def words(self, count: int) -> str:
        return " ".join(" ".join(self.texts).split()[:count])

    def exported(self, case: Case) -> Path:
        """The stem of the case's exports, which are made again only if their sources change."""
        stem = self.folder / f"case-{self.cases.index(case)}"
        done = stem.with_suffix(".done")
        origin = f"{hashlib.sha256(MODEL.read_bytes()).hexdigest()} {peer_versions()} {case}"
        if not done.exists() or done.read_text() != origin:
            done.unlink(missing_ok=True)
            # The exporters' progress bars would be mixed with the tables.
            with redirect_stdout(sys.stderr):
                self.peer.export(self.peer.graph(case.document), stem)
            done.write_text(origin)
        return stem

    def native_peers(self, case: Case, threads: int) -> tuple[Contenders, Contenders]:
        """The peers in int8, and those in f32."""
        torch.set_num_threads(threads)
        graph, path = self.peer.graph(case.document), self.exported(case).with_suffix
        int8 = {"OpenVINO int8": open_vino(path(".int8.xml"), graph, threads)}
        f32 = {"PyTorch": self.peer.eager(graph)}
        if not HELD_TO_AVX2:
            int8["ORT int8"] = onnx_runtime(path(".int8.onnx"), graph, threads)
            int8["ORT fused int8"] = onnx_runtime(path(".fused.onnx"), graph, threads)
            f32["ORT f32"] = onnx_runtime(path(".f32.onnx"), graph, threads)
        return int8, f32

    def native(self) -> None:
        rows, checks = [], []
        for threads in sorted({1, CORES}):
            serving = partial(self.programs.serving, threads)
            with serving() as int8, serving("--exact") as f32:
                for case, line in zip(self.cases, self.lines, strict=True):
                    int8_peers, f32_peers = self.native_peers(case, threads)
                    # f32 takes several times as long and never wins, so one round of it will do.
                    slow = time_interleaved({"ncdre --exact": partial(f32, line), **f32_peers}, 1)
                    fast = time_interleaved({"ncdre": partial(int8, line), **int8_peers})
                    row = {"document": case.name, "threads": str(threads)}
                    rows.append(row | medians(slow) | comparison(fast))
                    if threads == 1:
                        checks.append(self.differences(case, line, f32_peers | int8_peers))
        held = ", held to AVX2" if HELD_TO_AVX2 else ""
        print_table(f"The relation pass on the CPU{held}, in ms", rows)
        print_table("The largest difference of a score from that of ncdre --exact", checks)

    def differences(self, case: Case, line: str, peers: Contenders) -> dict[str, str]:
        with self.programs.serving(1, "--exact", "--threshold", "0.01") as answer:
            facts = json.loads(answer(line))["relations"]
        graph = self.peer.graph(case.document)
        worst = partial(self.peer.max_score_difference, graph=graph, facts=facts)
        return {"document": case.name} | {n: f"{worst(run()[0]):.0e}" for n, run in peers.items()}

    def features(self) -> None:
        rows = time_features(self.programs, self.folder / "features", self.records)
        print_table("Each feature through each interface, in seconds", rows)

    def gpu(self) -> None:
        if not self.programs.has_real_gpu():
            print("\nwgpu is not measured: there is no real GPU")
            return
        programs, rows = replace(self.programs, backend="wgpu"), []
        device = torch.accelerator.current_accelerator(check_available=True)
        with programs.serving(CORES) as answer:
            for case, line in zip(self.cases, self.lines, strict=True) if device else []:
                assert device
                peer = self.peer.eager_on(device, self.peer.graph(case.document))
                times = time_interleaved({"ncdre": partial(answer, line), "PyTorch f16": peer})
                rows.append({"document": case.name} | comparison(times))
            raw = [json.dumps({"text": text}) for text in self.texts]
            latency = statistics.median(seconds(partial(answer, line)) for line in raw)
        if rows:
            print_table("The relation pass on the GPU, in ms", rows)

        def corpus(copies: int) -> float:
            (self.folder / "corpus.jsonl").write_text("\n".join(raw * copies), "utf-8")
            return programs.extract(self.folder / "corpus.jsonl", CORES)

        # Subtracting a shorter run's time cancels the start-up cost.
        rate = GPU_CORPUS_COPIES * len(raw) / (corpus(GPU_CORPUS_COPIES + 1) - corpus(1))
        row = {"ms a document": f"{1e3 * latency:.1f}", "documents a second": f"{rate:.0f}"}
        print_table("Raw text on wgpu: one at a time, and as a corpus", [row])

    def stages(self) -> None:
        command = ["cargo", "bench", "--locked", "--quiet", "--bench", "stages", "--"]
        command += [str(MODEL), str(self.folder / "cases.jsonl")]
        lines = subprocess.check_output(command, cwd=ROOT, env=with_threads(1)).splitlines()
        rows = [
            {"document": case.name}
            | {stage: f"{ms:.1f}" for stage, ms in zip(STAGES, json.loads(line), strict=True)}
            for case, line in zip(self.cases, lines, strict=True)
        ]
        print_table("Time by stage on one thread, in ms", rows)

    def whole_runs(self) -> None:
        (self.folder / "a.txt").write_text(self.words(200), "utf-8")
        starts = [self.programs.extract(self.folder / "a.txt", CORES) for _ in range(ROUNDS)]
        corpus = "\n".join(json.dumps({"text": text}) for text in self.texts)
        (self.folder / "corpus.jsonl").write_text(corpus, "utf-8")
        on_corpus = partial(self.programs.extract, self.folder / "corpus.jsonl")
        rounds = [(on_corpus(1), on_corpus(2)) for _ in range(ROUNDS)]
        rate = len(self.texts) / statistics.median(one for one, _ in rounds)
        figures = {
            "Start to the answer on 200 words, s": f"{statistics.median(starts):.2f}",
            "Peak memory on 10,000 words, MB": self.programs.peak_megabytes(
                self.words(10_000), CORES
            ),
            "Raw documents a second, one thread": f"{rate:.1f}",
            "Two threads, over one": spread(one / two for one, two in rounds),
        }
        print_table("Whole runs", [{"what": what, "measured": it} for what, it in figures.items()])

    def long_text(self) -> None:
        """Times the same 10,000 words as one text, and as fifty."""
        words = self.words(10_000).split()
        pieces = [words[start : start + 200] for start in range(0, len(words), 200)]
        whole, *parts = (json.dumps({"text": " ".join(it)}) for it in [words, *pieces])
        with self.programs.serving(1) as answer:
            answer(parts[0])
            rounds = [
                (seconds(partial(answer, whole)), seconds(lambda: list(map(answer, parts))))
                for _ in range(3)
            ]
        row = {
            "10,000 words, s": f"{statistics.median(long for long, _ in rounds):.2f}",
            "Time a word, over that at 200 words": spread(long / short for long, short in rounds),
        }
        print_table("A long text on one thread", [row])

    def training(self) -> None:
        title = f"A training step on documents of {self.cases[1].name}, in ms"
        rows = [self.training_row("cpu", 2, threads) for threads in sorted({1, min(2, CORES)})]
        if torch.cuda.is_available():
            rows.append(self.training_row("cuda", 8, CORES))
        else:
            print("\nCUDA is not measured: PyTorch finds no GPU")
        print_table(title, rows)

    def training_row(self, backend: str, documents: int, threads: int) -> dict[str, str]:
        case, programs = self.cases[1], replace(self.programs, backend=backend)
        recipe = (ROOT / "trainer/recipes/wikipedia.toml").read_text().split("[[stage]]")[0]
        recipe = recipe.replace("docred/rel_info.json", "relations.json")
        recipe += f"""[[stage]]
            name = "steps"
            objective = {{ kind = "relations", negative_pairs = 160, dropout = 0 }}
            data = [{{ file = "train.json" }}]
            epochs = 2
            documents_per_step = {documents}
            rates = {{ ncdre = 1e-6 }}"""
        (self.folder / "relations.json").write_text(json.dumps({r: r for r in self.peer.relations}))
        (self.folder / "train.json").write_text(
            json.dumps([case.record | {"labels": []}] * documents * TRAINING_STEPS)
        )
        graph = self.peer.graph(case.document)
        step = self.peer.training_step(torch.device(backend), graph, documents, 160)
        torch.set_num_threads(threads)
        times: dict[str, list[float]] = {"ncdre": [], "PyTorch": []}
        for _ in range(3):
            times["ncdre"].append(1e3 * programs.training_step(recipe, self.folder, threads))
            steps = (seconds(step) for _ in range(TRAINING_STEPS))
            times["PyTorch"].append(1e3 * statistics.median(steps))
        row = {"back end": backend, "documents": str(documents), "threads": str(threads)}
        return row | comparison(times)

    def browser(self) -> None:
        for case in self.cases:
            self.exported(case)
        env = os.environ | {"NCDRE_BENCH": str(self.folder)}
        subprocess.run(["npm", "run", "--silent", "bench"], cwd=ROOT / "www", env=env, check=True)
        times = json.loads((self.folder / "browser-times.json").read_text())
        threaded = "ORT wasm int8, two threads"
        rows = []
        for case, rounds in zip(self.cases, times, strict=True):
            # The ratio is to the fastest peer on one thread.
            beside = {threaded: f"{statistics.median(rounds.pop(threaded)):.1f}"}
            rows.append({"document": case.name} | comparison(rounds) | beside)
        print_table("The relation pass in Chromium, on one thread, in ms", rows)
        titles = {"page": "The page", "long": "10,000 words", "webgpu": "Work sent to WebGPU"}
        for name, title in titles.items():
            print_table(title, json.loads((self.folder / f"browser-{name}.json").read_text()))


def main() -> None:
    parts = [
        "native",
        "gpu",
        "stages",
        "whole_runs",
        "long_text",
        "features",
        "training",
        "browser",
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with the built programs")
    parser.add_argument("folder", type=Path, help="where exports are kept")
    parser.add_argument("documents", type=Path, help="a DocRED file")
    parser.add_argument("--only", choices=parts, action="append")
    args = parser.parse_args()
    bench = Bench(Programs(args.programs), args.folder, read_records(args.documents))
    print_table("The peers", [peer_versions()])
    for part in args.only or parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
