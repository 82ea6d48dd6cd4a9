"""The benchmark behind docs/performance.md. `cargo xtask bench` sets it up and runs it."""

import argparse
import json
import os
import statistics
import subprocess
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

import torch

from cases import Case, Record, choose, read_records
from measure import ROUNDS, comparison, print_table, seconds, spread, time_interleaved
from peers import RelationPass, onnx_runtime
from programs import Programs, with_threads

ROOT = Path(__file__).parent.parent
MODEL = ROOT / "models/bundled.ncdre"
CORES = os.cpu_count() or 1
STAGES = ["entities, if not given", "words and passages", "encoder and I-Decoder", "all pairs"]
TRAINING_STEPS = 8
GPU_CORPUS_COPIES = 10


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
        stem = self.folder / f"case-{self.cases.index(case)}"
        done = stem.with_suffix(".done")
        origin = f"{MODEL.stat().st_mtime} {case}"
        if not done.exists() or done.read_text() != origin:
            self.peer.export(self.peer.graph(case.document), stem)
            done.write_text(origin)
        return stem

    def native(self) -> None:
        rows, checks = [], []
        for threads in sorted({1, CORES}):
            torch.set_num_threads(threads)
            for case, line in zip(self.cases, self.lines, strict=True):
                graph, stem = self.peer.graph(case.document), self.exported(case)
                peers = {
                    "PyTorch": self.peer.eager(graph),
                    "ORT f32": onnx_runtime(stem.with_suffix(".f32.onnx"), graph, threads),
                    "ORT int8": onnx_runtime(stem.with_suffix(".int8.onnx"), graph, threads),
                }
                serving = partial(self.programs.serving, threads)
                with serving() as int8, serving("--exact") as f32:
                    ours = {"ncdre": partial(int8, line), "ncdre --exact": partial(f32, line)}
                    row = comparison(time_interleaved({**ours, **peers}))
                rows.append({"document": case.name, "threads": str(threads)} | row)
                if threads == 1:
                    with serving("--exact", "--threshold", "0.01") as answer:
                        facts = json.loads(answer(line))["relations"]
                    worst = partial(self.peer.max_score_difference, graph=graph, facts=facts)
                    cells = {name: f"{worst(run()[0]):.0e}" for name, run in peers.items()}
                    checks.append({"document": case.name} | cells)
        print_table("The relation pass on the CPU, in ms", rows)
        print_table("The largest difference of a score from that of ncdre --exact", checks)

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
                times = time_interleaved({"ncdre": partial(answer, line), "PyTorch": peer})
                rows.append({"document": case.name} | comparison(times))
            raw = [json.dumps({"text": text}) for text in self.texts]
            latency = statistics.median(seconds(partial(answer, line)) for line in raw)
        if rows:
            print_table("The relation pass on the GPU in f32, in ms", rows)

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
        lines = [json.dumps({"text": self.words(count)}) for count in (1000, 10_000)]
        with self.programs.serving(1) as answer:
            lengths = [[seconds(partial(answer, line)) for line in lines] for _ in range(ROUNDS)]
        figures = {
            "Start to the answer on 200 words, s": f"{statistics.median(starts):.2f}",
            "Peak memory on 10,000 words, MB": self.programs.peak_megabytes(
                self.words(10_000), CORES
            ),
            "10,000 words on one thread, s": f"{statistics.median(it for _, it in lengths):.2f}",
            "The same, over the time for 1,000 words": spread(
                long / short for short, long in lengths
            ),
            "Raw documents a second, one thread": f"{rate:.1f}",
            "Two threads, over one": spread(one / two for one, two in rounds),
        }
        print_table("Whole runs", [{"what": what, "measured": it} for what, it in figures.items()])

    def training(self) -> None:
        case = self.cases[1]
        recipe = (ROOT / "trainer/recipes/bundled.toml").read_text().split("[[stage]]")[0]
        recipe = recipe.replace("docred/rel_info.json", "relations.json")
        recipe += """[[stage]]
            name = "steps"
            objective = { kind = "relations", negative_pairs = 160, dropout = 0 }
            data = [{ file = "train.json" }]
            epochs = 2
            documents_per_step = 2
            rates = { ncdre = 1e-6 }"""
        (self.folder / "relations.json").write_text(json.dumps({r: r for r in self.peer.relations}))
        (self.folder / "train.json").write_text(
            json.dumps([case.record | {"labels": []}] * 2 * TRAINING_STEPS)
        )
        step = partial(RelationPass(MODEL).training_step, [self.peer.graph(case.document)] * 2, 160)
        rows = []
        for threads in sorted({1, min(2, CORES)}):
            torch.set_num_threads(threads)
            times: dict[str, list[float]] = {"ncdre": [], "PyTorch": []}
            for _ in range(3):
                times["ncdre"].append(
                    1e3 * self.programs.training_step(recipe, self.folder, threads)
                )
                times["PyTorch"].append(
                    1e3 * statistics.median(seconds(step) for _ in range(TRAINING_STEPS))
                )
            rows.append({"threads": str(threads)} | comparison(times))
        print_table(f"A training step on two documents of {case.name}, in ms", rows)

    def browser(self) -> None:
        for case in self.cases:
            self.exported(case)
        env = os.environ | {"NCDRE_BENCH": str(self.folder)}
        subprocess.run(["npm", "run", "--silent", "bench"], cwd=ROOT / "www", env=env, check=True)
        times = json.loads((self.folder / "browser-times.json").read_text())
        rows = [
            {"document": c.name} | comparison(t) for c, t in zip(self.cases, times, strict=True)
        ]
        print_table("The relation pass in Chromium, on one thread, in ms", rows)
        for title, name in [("The page", "page"), ("Work sent to WebGPU", "webgpu")]:
            print_table(title, json.loads((self.folder / f"browser-{name}.json").read_text()))


def main() -> None:
    parts = ["native", "gpu", "stages", "whole_runs", "training", "browser"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with the built programs")
    parser.add_argument("folder", type=Path, help="where exports are kept")
    parser.add_argument("documents", type=Path, help="a DocRED file")
    parser.add_argument("--only", choices=parts, action="append")
    args = parser.parse_args()
    bench = Bench(Programs(args.programs), args.folder, read_records(args.documents))
    print_table("The peers", [{name: version(name) for name in ["torch", "onnxruntime"]}])
    for part in args.only or parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
