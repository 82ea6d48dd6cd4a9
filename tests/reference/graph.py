"""From a document to the model's input: markers, windows and the graph of section 2.1."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, permutations
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor

ENTITY_TYPES = ("LOC", "ORG", "PER")


class Entity(NamedTuple):
    type: str
    spans: list[tuple[int, int]]  # in words of the whole document, end exclusive


class Fact(NamedTuple):
    head: int
    tail: int
    relation: int


@dataclass(frozen=True)
class Document:
    id: str
    sentences: list[str]  # a space between all words, punctuation included
    entities: list[Entity]
    facts: list[Fact]

    def words(self) -> list[tuple[str, int]]:
        """Each word, with the index of its sentence."""
        return [(word, s) for s, text in enumerate(self.sentences) for word in text.split()]


class Mention(NamedTuple):
    """The order of the fields is the order of markers and of nodes."""

    start: int
    end: int
    entity: int


class Graph(NamedTuple):
    """Nodes are the mentions, then the sentences, then the document."""

    windows: Tensor  # [windows, length] ids with [CLS] and [SEP]; markers follow the vocabulary
    kept: Tensor  # [n] where each token is read from, in the flattened windows
    openings: Tensor  # [M] the token of each mention's opening marker
    sentences: Tensor  # [S, n] true for a sentence's tokens
    masks: Tensor  # [6, N, N] true on an edge
    entities: Tensor  # [E, N] true for an entity's mention nodes
    pairs: Tensor  # [P, 2] head and tail, head-major


def mark(
    document: Document, mentions: list[Mention], tokenizer: Tokenizer, types: Sequence[str]
) -> tuple[list[int], list[int], list[int]]:
    """The token ids with markers, each token's sentence, and each mention's opening token."""
    opener = [
        tokenizer.get_vocab_size() + 2 * types.index(entity.type) for entity in document.entities
    ]
    ids: list[int] = []
    sentences: list[int] = []
    openings: list[int] = []
    for w, (word, sentence) in enumerate(document.words()):
        for mention in mentions:
            if mention.start == w:
                openings.append(len(ids))
                ids.append(opener[mention.entity])
        ids += tokenizer.encode(word, add_special_tokens=False).ids
        ids += [opener[mention.entity] + 1 for mention in mentions if mention.end == w + 1]
        sentences += [sentence] * (len(ids) - len(sentences))
    return ids, sentences, openings


def window(ids: list[int], positions: int, cls: int, sep: int) -> tuple[Tensor, Tensor]:
    """`Graph.windows` and `Graph.kept`. Neighbours split their overlap in the middle."""
    n, size = len(ids), min(len(ids), positions - 2)
    starts = [*range(0, n - size, size - size // 4), n - size]
    cuts = [0, *((later + start + size) // 2 for start, later in pairwise(starts)), n]
    windows = [[cls, *ids[start : start + size], sep] for start in starts]
    kept = [
        w * (size + 2) + 1 + token - start
        for w, start in enumerate(starts)
        for token in range(cuts[w], cuts[w + 1])
    ]
    return torch.tensor(windows), torch.tensor(kept)


def edge_masks(document: Document, mentions: list[Mention]) -> Tensor:
    """The six adjacency matrices in the paper's order, each with self-loops."""
    words = document.words()
    home = [len(mentions) + words[mention.start][1] for mention in mentions]  # sentence nodes
    root = len(mentions) + len(document.sentences)
    sentences = range(len(mentions), root)
    entity = [mention.entity for mention in mentions]
    twos = list(combinations(range(len(mentions)), 2))
    edges = [
        [(i, j) for i, j in twos if entity[i] == entity[j]],  # intra-entity
        [(i, j) for i, j in twos if entity[i] != entity[j] and home[i] == home[j]],  # inter-entity
        list(enumerate(home)),  # sentence-mention
        list(pairwise(sentences)),  # sentence-order
        [(sentence, root) for sentence in sentences],  # sentence-document
        list(combinations(range(root + 1), 2)),  # fully connected
    ]
    masks = torch.eye(root + 1, dtype=torch.bool).repeat(len(edges), 1, 1)
    for kind, links in enumerate(edges):
        for i, j in links:
            masks[kind, i, j] = masks[kind, j, i] = True
    return masks


def build_graph(
    document: Document, tokenizer: Tokenizer, positions: int, types: Sequence[str] = ENTITY_TYPES
) -> Graph:
    mentions = sorted(
        Mention(start, end, e)
        for e, entity in enumerate(document.entities)
        for start, end in entity.spans
    )
    ids, sentences, openings = mark(document, mentions, tokenizer, types)
    vocabulary = tokenizer.get_vocab()
    windows, kept = window(ids, positions, vocabulary["[CLS]"], vocabulary["[SEP]"])
    owners = [mention.entity for mention in mentions] + [-1] * (len(document.sentences) + 1)
    return Graph(
        windows=windows,
        kept=kept,
        openings=torch.tensor(openings),
        sentences=torch.arange(len(document.sentences))[:, None] == torch.tensor(sentences),
        masks=edge_masks(document, mentions),
        entities=torch.arange(len(document.entities))[:, None] == torch.tensor(owners),
        pairs=torch.tensor(list(permutations(range(len(document.entities)), 2))),
    )
