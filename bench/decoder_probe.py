"""Shows what each sub-layer of a model's I-Decoder does, through the PyTorch reference.

A sub-layer computes `norm(x + branch(x))`. The columns are means over documents.
"""

import argparse
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from cases import Record, read_records, to_case
from graph import Graph
from measure import print_table
from model import threshold_loss
from peers import RelationPass

# The first and the last projection of each kind of branch.
BRANCHES = {
    "sm_msa": ("query", "output"),
    "c_msa": ("query", "output"),
    "feed_forward": ("up", "down"),
}


class SubLayer(NamedTuple):
    whole: nn.Module
    first: nn.Module
    last: nn.Module
    norm: nn.Module

    @classmethod
    def of(cls, layer: nn.Module, name: str) -> "SubLayer":
        whole = layer.get_submodule(name)
        return cls(whole, *map(whole.get_submodule, (*BRANCHES[name], "norm")))


def centred(rows: Tensor) -> Tensor:
    return rows - rows.mean(0)


def likeness(rows: Tensor) -> float:
    """The mean cosine between two rows. It nears 1 if a layer smooths them into one."""
    units = nn.functional.normalize(rows, dim=1)
    return float(((units @ units.T).sum() - len(rows)) / (len(rows) * (len(rows) - 1)))


def gold_classes(record: Record, graph: Graph, relations: list[str]) -> Tensor:
    rows = {(head, tail): row for row, (head, tail) in enumerate(graph.pairs.tolist())}
    positive = torch.zeros(len(rows), 1 + len(relations), dtype=torch.bool)
    for fact in record["labels"]:
        positive[rows[fact["h"], fact["t"]], 1 + relations.index(fact["r"])] = True
    return positive


class Probe:
    def __init__(self, path: Path, records: list[Record]) -> None:
        self.peer = RelationPass(path)
        self.peer.model.requires_grad_(False)
        self.network = self.peer.model.ncdre
        self.network.decoder.requires_grad_(True)
        self.sub_layers = {
            f"{number} {name}": SubLayer.of(layer, name)
            for number, layer in enumerate(self.network.decoder.layers, 1)
            for name in BRANCHES
        }
        self.graphs = [self.peer.graph(to_case(record, 0).document) for record in records]
        self.gold = [
            gold_classes(record, graph, self.peer.relations)
            for record, graph in zip(records, self.graphs, strict=True)
        ]
        table = self.peer.model.embeddings.table
        self.encoded = [self.network.encoder(table, graph) for graph in self.graphs]

    def logits(self, index: int) -> Tensor:
        """Runs all but the encoder, whose output does not depend on the I-Decoder."""
        tokens, cls = self.encoded[index]
        return self.network.after_encoder(tokens, cls, self.graphs[index], False).logits

    def changes(self) -> dict[str, dict[str, list[float]]]:
        """For each sub-layer, what it does to the mention nodes of each document."""
        seen: dict[nn.Module, tuple[Tensor, Tensor]] = {}

        def keep(module: nn.Module, inputs: tuple[Any, ...], output: Tensor) -> None:
            seen[module] = inputs[0].detach(), output.detach()

        ends = [end for it in self.sub_layers.values() for end in (it.first, it.last)]
        hooks = [end.register_forward_hook(keep) for end in ends]
        found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for index, (graph, gold) in enumerate(zip(self.graphs, self.gold, strict=True)):
            self.network.zero_grad()
            (threshold_loss(self.logits(index), gold) / len(gold)).backward()
            mentions = len(graph.openings)
            for name, (whole, first, last, norm) in self.sub_layers.items():
                x, branch = seen[first][0][:mentions], seen[last][1][:mentions]
                gradients = [it.grad.flatten() for it in whole.parameters() if it.grad is not None]
                for column, value in {
                    "branch over input": branch.norm() / x.norm(),
                    "the same, centred": centred(branch).norm() / centred(x).norm(),
                    "likeness before": likeness(x),
                    "likeness after": likeness(norm(x + branch).detach()),
                    "gradient norm": torch.cat(gradients).norm(),
                }.items():
                    found[name][column].append(float(value))
        for hook in hooks:
            hook.remove()
        return found

    def f1(self, silenced: list[str]) -> str:
        """The F1 when the branches of these sub-layers add nothing."""
        ends = [self.sub_layers[name].last for name in silenced]
        hooks = [end.register_forward_hook(lambda _, __, output: 0 * output) for end in ends]
        with torch.no_grad():
            logits = torch.cat([self.logits(index) for index in range(len(self.graphs))])
        for hook in hooks:
            hook.remove()
        found, gold = logits > logits[:, :1], torch.cat(self.gold)
        return f"{200 * (found & gold).sum() / (found.sum() + gold.sum()):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a model file with the whole I-Decoder")
    parser.add_argument("documents", type=Path, help="a DocRED file")
    parser.add_argument("--except", dest="left_out", type=Path, help="leave out this file's titles")
    parser.add_argument("--take", type=int, default=100)
    args = parser.parse_args()
    titles = {record["title"] for record in read_records(args.left_out)} if args.left_out else set()
    records = [record for record in read_records(args.documents) if record["title"] not in titles]
    probe = Probe(args.model, records[: args.take])
    rows = [
        {"sub-layer": name}
        | {column: f"{statistics.mean(values):.2f}" for column, values in columns.items()}
        | {"F1 without it": probe.f1([name])}
        for name, columns in probe.changes().items()
    ]
    without = probe.f1(list(probe.sub_layers))
    print_table(f"F1 is {probe.f1([])}, and {without} without any branch", rows)


if __name__ == "__main__":
    main()
