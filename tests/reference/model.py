"""NC-DRE, with the paper's equation numbers.

Shapes: n tokens, d width, N nodes, M mentions, S sentences, E entities, P pairs, R relations.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from graph import Graph

DECODER_HEADS = 6  # one for each kind of edge
EPS = 1e-5  # of every LayerNorm outside BERT


@dataclass(frozen=True)
class Config:
    vocabulary: int
    width: int
    encoder_layers: int
    encoder_heads: int
    feed_forward: int
    positions: int
    bert_eps: float
    decoder_layers: int
    block: int
    entity_types: int
    relations: int


class Output(NamedTuple):
    tokens: Tensor  # H [n, d]
    nodes: Tensor  # X' [N, d]
    entities: Tensor  # [E, d]
    attention: Tensor  # [P, n]
    logits: Tensor  # [P, 1 + R], TH first


class Attention(nn.Module):
    """Multi-head attention of `x` onto `source`, then residual and LayerNorm."""

    def __init__(self, d: int, heads: int, eps: float) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.output = (nn.Linear(d, d) for _ in range(4))
        self.norm = nn.LayerNorm(d, eps)

    def split(self, x: Tensor) -> Tensor:
        return x.reshape(*x.shape[:-1], self.heads, -1).transpose(-3, -2)  # [.., heads, rows, d/h]

    def forward(self, x: Tensor, source: Tensor, edges: Tensor | None = None) -> Tensor:
        q = self.split(self.query(x))
        k, v = self.split(self.key(source)), self.split(self.value(source))
        scores = q @ k.transpose(-2, -1) / math.sqrt(q.shape[-1])  # [.., heads, rows, source rows]
        if edges is not None:
            scores = scores.masked_fill(~edges, -math.inf)
        mixed = (scores.softmax(-1) @ v).transpose(-3, -2).flatten(-2)  # [.., rows, d]
        return self.norm.forward(x + self.output(mixed))


class FeedForward(nn.Module):
    def __init__(self, d: int, inner: int, eps: float) -> None:
        super().__init__()
        self.up, self.down = nn.Linear(d, inner), nn.Linear(inner, d)
        self.norm = nn.LayerNorm(d, eps)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm.forward(x + self.down(nn.functional.gelu(self.up(x))))


class BertLayer(nn.Module):
    def __init__(self, c: Config) -> None:
        super().__init__()
        self.attention = Attention(c.width, c.encoder_heads, c.bert_eps)
        self.feed_forward = FeedForward(c.width, c.feed_forward, c.bert_eps)

    def forward(self, x: Tensor) -> Tensor:
        return self.feed_forward.forward(self.attention(x, x))


class Bert(nn.Module):
    """BERT from its word embeddings on. `positions` includes the token-type embedding."""

    def __init__(self, c: Config) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.zeros(c.positions, c.width))
        self.norm = nn.LayerNorm(c.width, c.bert_eps)
        self.layers = nn.ModuleList(BertLayer(c) for _ in range(c.encoder_layers))

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm(x + self.positions[: x.shape[1]])  # [windows, length, d]
        for layer in self.layers:
            x = layer(x)
        return x


class Encoder(nn.Module):
    """Eq. 1: H [n, d] and the [CLS] vector [1, d]."""

    def __init__(self, c: Config) -> None:
        super().__init__()
        self.markers = nn.Parameter(torch.zeros(2 * c.entity_types, c.width))
        self.bert = Bert(c)
        self.norm = nn.LayerNorm(c.width, EPS)

    def embed(self, table: Tensor, graph: Graph) -> Tensor:
        marker = graph.windows - len(table)  # negative for a word piece
        pieces = table[graph.windows.clamp(max=len(table) - 1)]
        return torch.where(marker[..., None] < 0, pieces, self.markers[marker.clamp(min=0)])

    def join(self, hidden: Tensor, graph: Graph) -> tuple[Tensor, Tensor]:
        """`hidden` is [windows, length, d]."""
        tokens, cls = hidden.flatten(0, 1)[graph.kept], hidden[:, 0].mean(0, keepdim=True)
        return self.norm(tokens), self.norm(cls)

    def forward(self, table: Tensor, graph: Graph) -> tuple[Tensor, Tensor]:
        return self.join(self.bert(self.embed(table, graph)), graph)


class DecoderLayer(nn.Module):
    def __init__(self, d: int) -> None:
        super().__init__()
        self.sm_msa = Attention(d, DECODER_HEADS, EPS)
        self.c_msa = Attention(d, DECODER_HEADS, EPS)
        self.feed_forward = FeedForward(d, 2 * d, EPS)

    def forward(self, x: Tensor, masks: Tensor, tokens: Tensor) -> Tensor:
        return self.feed_forward.forward(self.c_msa(self.sm_msa(x, x, masks), tokens))


class Decoder(nn.Module):
    """The node features of section 2.1, then eq. 2: X' [N, d]."""

    def __init__(self, c: Config) -> None:
        super().__init__()
        self.node_kinds = nn.Parameter(torch.zeros(3, c.width))
        self.layers = nn.ModuleList(DecoderLayer(c.width) for _ in range(c.decoder_layers))

    def forward(self, tokens: Tensor, cls: Tensor, graph: Graph) -> Tensor:
        members = graph.sentences.to(tokens.dtype)  # [S, n]
        features = tokens[graph.openings], members @ tokens / members.sum(1, keepdim=True), cls
        x = torch.cat([rows + self.node_kinds[kind] for kind, rows in enumerate(features)])
        for layer in self.layers:
            x = layer(x, graph.masks, tokens)
        return x


class ClueAttention(nn.Module):
    """Eq. 4: a [P, n]. The printed form is nearly flat, so the default repairs it."""

    def __init__(self, d: int) -> None:
        super().__init__()
        self.query = nn.Linear(d, d, bias=False)

    def forward(self, tokens: Tensor, entities: Tensor, pairs: Tensor, printed: bool) -> Tensor:
        queries: Tensor = entities if printed else self.query(entities) / math.sqrt(tokens.shape[1])
        each = (queries @ tokens.T).softmax(-1)  # A_* [E, n]
        product = each[pairs[:, 0]] * each[pairs[:, 1]]  # [P, n]
        return product.softmax(-1) if printed else product / product.sum(-1, keepdim=True)


class Classifier(nn.Module):
    """Eq. 5 before the sigmoid, as a grouped bilinear: [P, 1 + R]."""

    def __init__(self, c: Config) -> None:
        super().__init__()
        self.block = c.block
        self.head, self.tail = nn.Linear(3 * c.width, c.width), nn.Linear(3 * c.width, c.width)
        self.bilinear = nn.Linear(c.width * c.block, 1 + c.relations)

    def forward(self, heads: Tensor, tails: Tensor, clues: Tensor, document: Tensor) -> Tensor:
        context = torch.cat([clues, document.expand_as(clues)], 1)  # [P, 2d]
        z_s = self.head(torch.cat([heads, context], 1)).tanh()  # [P, d]
        z_o = self.tail(torch.cat([tails, context], 1)).tanh()  # [P, d]
        rows = z_s.reshape(z_s.shape[0], -1, self.block, 1)  # [P, groups, block, 1]
        columns = z_o.reshape(z_o.shape[0], -1, 1, self.block)  # [P, groups, 1, block]
        return self.bilinear.forward((rows * columns).flatten(1))


class NcDre(nn.Module):
    def __init__(self, c: Config) -> None:
        super().__init__()
        self.encoder, self.decoder = Encoder(c), Decoder(c)
        self.clue_attention, self.classifier = ClueAttention(c.width), Classifier(c)

    def forward(self, table: Tensor, graph: Graph, printed: bool) -> Output:
        tokens, cls = self.encoder(table, graph)
        return self.after_encoder(tokens, cls, graph, printed)

    def after_encoder(self, tokens: Tensor, cls: Tensor, graph: Graph, printed: bool) -> Output:
        nodes = self.decoder(tokens, cls, graph)
        members = torch.where(graph.entities[:, :, None], nodes, -math.inf)  # [E, N, d]
        entities = members.logsumexp(1)  # eq. 3
        attention = self.clue_attention(tokens, entities, graph.pairs, printed)
        heads, tails = entities[graph.pairs[:, 0]], entities[graph.pairs[:, 1]]
        logits = self.classifier(heads, tails, attention @ tokens, nodes[-1])
        return Output(tokens, nodes, entities, attention, logits)


class Embeddings(nn.Module):
    def __init__(self, c: Config) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.zeros(c.vocabulary, c.width))


class Model(nn.Module):
    """The root of the weight names. The word embeddings stand apart because they are frozen."""

    def __init__(self, c: Config) -> None:
        super().__init__()
        self.embeddings, self.ncdre = Embeddings(c), NcDre(c)

    def forward(self, graph: Graph, printed: bool = False) -> Output:
        return self.ncdre.forward(self.embeddings.table, graph, printed)


def threshold_loss(logits: Tensor, positive: Tensor) -> Tensor:
    """Eq. 6, summed over pairs. `positive` [P, 1 + R] is false for TH.

    Each positive class competes with TH alone, as printed; in ATLOP they also compete together.
    """
    threshold = logits[:, :1]
    l1 = (torch.logaddexp(logits, threshold) - logits)[positive].sum()
    l2 = (logits.masked_fill(positive, -math.inf).logsumexp(1, keepdim=True) - threshold).sum()
    return l1 + l2
