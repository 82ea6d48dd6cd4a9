"""Write everything under ../fixtures: computed in float64 from f32 weights, stored as f32."""

import json
import math
import string
from itertools import accumulate
from pathlib import Path

import torch
from safetensors.torch import save
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer, BertConfig, BertModel

from graph import ENTITY_TYPES, Document, Entity, Fact, Graph, build_graph
from model import Config, Model, threshold_loss

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
ENCODERS = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "roberta": "FacebookAI/roberta-base",
}
ENCODED_TEXT = (
    "In 1998, Renée Velde's Oslo-based firm bought a shipyard. It built 42 ferries for NATO."
)

SHORT = Document(
    "short",
    ["Ada Berg founded the Oslo Museum .", "It opened in spring .", "Berg lives in Oslo ."],
    [
        Entity("ORG", [(4, 6)]),
        Entity("PER", [(0, 2), (12, 13)]),
        Entity("LOC", [(4, 5), (15, 16)]),  # opens at the same word as the museum
    ],
    [Fact(0, 2, 1), Fact(1, 0, 0), Fact(1, 0, 2)],
)
LONG = Document(
    "long",
    [
        "Marit Velde joined the Bank of Norway in 1998 .",
        "The winters were long , and the work was hard .",
        "Velde moved to Bergen , where Velde founded a museum .",
        "Norway honoured her work in spring .",
    ],
    [
        Entity("LOC", [(24, 25)]),
        Entity("ORG", [(32, 33)]),  # shares its span with the country, of an earlier type
        Entity("PER", [(0, 2), (21, 22), (27, 28)]),
        Entity("LOC", [(6, 7), (32, 33)]),  # closes at the same word as the bank
        Entity("ORG", [(4, 7)]),
    ],
    [Fact(0, 3, 1), Fact(2, 0, 2), Fact(2, 4, 0), Fact(2, 4, 1), Fact(4, 3, 1)],
)

# The documents' other words fall into several pieces.
WHOLE_WORDS = """
    person organization location ada and bank berg founded hard her in it joined lives long moved
    museum of opened oslo spring the to was were where winter work
"""
VOCABULARY = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]"),
    *(prefix + c for prefix in ("", "##") for c in string.ascii_lowercase + string.digits),
    *string.punctuation,
    *WHOLE_WORDS.split(),
]
CONFIG = Config(
    vocabulary=len(VOCABULARY),
    width=24,
    encoder_layers=2,
    encoder_heads=4,
    feed_forward=40,
    positions=48,
    bert_eps=1e-12,
    decoder_layers=2,
    block=8,
    entity_types=len(ENTITY_TYPES),
    relations=3,
)

# The parts of a BERT layer, by their names here and in `transformers`.
LAYER_PARTS = {
    "attention.query": "attention.self.query",
    "attention.key": "attention.self.key",
    "attention.value": "attention.self.value",
    "attention.output": "attention.output.dense",
    "attention.norm": "attention.output.LayerNorm",
    "feed_forward.up": "intermediate.dense",
    "feed_forward.down": "output.dense",
    "feed_forward.norm": "output.LayerNorm",
}
# Linear weights are N(0, gain² / inputs), with a gain of 1 unless the layer is named here. These
# sharpen attention, keep rows distinct through the layers, and keep tanh out of saturation.
GAINS = {"query": 1.4, "key": 1.2, "value": 0.7, "head": 0.6, "tail": 0.6, "bilinear": 4.0}


def randomize(root: nn.Module) -> None:
    """Redraw every parameter, so that no bias is 0 and no norm is the identity."""
    for path, module in root.named_modules():
        for name, parameter in module.named_parameters(recurse=False):
            if name == "bias":
                nn.init.normal_(parameter, 0.0, 0.1)
            elif isinstance(module, nn.LayerNorm):
                nn.init.normal_(parameter, 1.0, 0.15)
            elif isinstance(module, nn.Linear):
                gain = GAINS.get(path.rpartition(".")[2], 1.0)
                nn.init.normal_(parameter, 0.0, gain / math.sqrt(module.in_features))
            else:
                nn.init.normal_(parameter, 0.0, 0.5)


def write_tensors(name: str, tensors: dict[str, Tensor]) -> None:
    stored = {key: value.detach().float().contiguous() for key, value in tensors.items()}
    assert all(value.isfinite().all() for value in stored.values()), name
    (FIXTURES / f"{name}.safetensors").write_bytes(save(stored))


def tiny_tokenizer() -> Tokenizer:
    ids = {piece: i for i, piece in enumerate(VOCABULARY)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(
        ("[SEP]", ids["[SEP]"]), ("[CLS]", ids["[CLS]"])
    )
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens(VOCABULARY[:4])
    return tokenizer


def tiny_bert() -> BertModel:
    bert = BertModel(
        BertConfig(
            vocab_size=CONFIG.vocabulary,
            hidden_size=CONFIG.width,
            num_hidden_layers=CONFIG.encoder_layers,
            num_attention_heads=CONFIG.encoder_heads,
            intermediate_size=CONFIG.feed_forward,
            max_position_embeddings=CONFIG.positions,
            layer_norm_eps=CONFIG.bert_eps,
        )
    )
    randomize(bert)
    bert.eval()
    return bert


def tiny_model(bert: BertModel) -> Model:
    """A random model whose word embeddings and BERT are those of `bert`."""
    model = Model(CONFIG)
    randomize(model)
    theirs = bert.state_dict()
    modules = {"norm": "embeddings.LayerNorm"} | {
        f"layers.{n}.{here}": f"encoder.layer.{n}.{there}"
        for n in range(CONFIG.encoder_layers)
        for here, there in LAYER_PARTS.items()
    }
    ours = {
        f"{here}.{kind}": theirs[f"{there}.{kind}"]
        for here, there in modules.items()
        for kind in ("weight", "bias")
    }
    token_type = theirs["embeddings.token_type_embeddings.weight"][0]
    ours["positions"] = theirs["embeddings.position_embeddings.weight"] + token_type
    model.ncdre.encoder.bert.load_state_dict(ours)
    model.embeddings.load_state_dict({"table": theirs["embeddings.word_embeddings.weight"]})
    return model


def check_bert(model: Model, bert: BertModel) -> None:
    """Only the f32 rounding of the folded positions may separate the two."""
    ids = torch.randint(CONFIG.vocabulary, (2, CONFIG.positions))
    ours = model.ncdre.encoder.bert(model.embeddings.table[ids])
    torch.testing.assert_close(ours, bert(ids).last_hidden_state, rtol=0, atol=2e-6)


def to_json(document: Document) -> str:
    words = [word for word, _ in document.words()]
    text = " ".join(words)
    starts = [0, *accumulate(len(word) + 1 for word in words)]
    bounds = [0, *accumulate(len(sentence) + 1 for sentence in document.sentences)]
    entities = []
    for entity in document.entities:
        mentions = [
            {"start": starts[i], "end": starts[j] - 1, "text": " ".join(words[i:j])}
            for i, j in entity.spans
        ]
        entities.append({"name": mentions[0]["text"], "type": entity.type, "mentions": mentions})
    sentences = [{"start": bounds[s], "end": bounds[s + 1] - 1} for s in range(len(bounds) - 1)]
    relations = [{"head": h, "tail": t, "relation": f"R{r}"} for h, t, r in document.facts]
    return json.dumps(
        {
            "id": document.id,
            "text": text,
            "sentences": sentences,
            "entities": entities,
            "relations": relations,
        }
    )


def results(model: Model, document: Document, graph: Graph) -> dict[str, Tensor]:
    output, printed = model.forward(graph), model.forward(graph, printed=True)
    positive = torch.zeros_like(output.logits, dtype=torch.bool)
    for head, tail, relation in document.facts:
        positive[graph.pairs.tolist().index([head, tail]), 1 + relation] = True
    return output._asdict() | {
        "masks": graph.masks,
        "printed_attention": printed.attention,
        "printed_logits": printed.logits,
        "loss": threshold_loss(output.logits, positive).reshape(1),
    }


def gradients(model: Model, logits: Tensor) -> dict[str, Tensor]:
    """Of sum(logits[p, c] * sin(1 + 4p + c)), which gives every logit a weight of its own."""
    probe = (1 + torch.arange(logits.numel(), dtype=logits.dtype)).sin()
    weights = dict(model.ncdre.named_parameters(prefix="ncdre"))
    values = torch.autograd.grad(logits.flatten() @ probe, list(weights.values()))
    return {f"gradient/{name}": value for name, value in zip(weights, values, strict=True)}


def write_parity(model: Model, tokenizer: Tokenizer) -> None:
    write_tensors("parity/weights", model.state_dict())
    lines = "".join(f"{to_json(document)}\n" for document in (SHORT, LONG))
    (FIXTURES / "parity/documents.jsonl").write_text(lines, encoding="utf-8")
    short, long = (build_graph(document, tokenizer, CONFIG.positions) for document in (SHORT, LONG))
    assert len(short.windows) == 1 and len(long.windows) >= 3
    tensors = results(model, SHORT, short)
    write_tensors("parity/short", tensors | gradients(model, tensors["logits"]))
    write_tensors("parity/long", results(model, LONG, long))


def write_encodings() -> None:
    (FIXTURES / "encoded.txt").write_text(f"{ENCODED_TEXT}\n", encoding="utf-8")
    for name, encoder in ENCODERS.items():
        ids = torch.tensor(AutoTokenizer.from_pretrained(encoder)(ENCODED_TEXT)["input_ids"])
        model = AutoModel.from_pretrained(encoder, dtype=torch.float64)
        write_tensors(name, {"ids": ids, "hidden": model(ids[None]).last_hidden_state[0]})


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    (FIXTURES / "parity").mkdir(parents=True, exist_ok=True)
    tokenizer, bert = tiny_tokenizer(), tiny_bert()
    bert.save_pretrained(FIXTURES / "encoder")
    tokenizer.save(str(FIXTURES / "encoder/tokenizer.json"), pretty=False)
    model = tiny_model(bert).double()
    check_bert(model, bert.double())
    write_parity(model, tokenizer)
    write_encodings()


if __name__ == "__main__":
    main()
