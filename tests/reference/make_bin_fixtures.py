"""Write the tiny encoder again as older models are published: a vocabulary and a state dict."""

import json
from collections import OrderedDict
from pathlib import Path

import torch
from safetensors.torch import load_file

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"


def as_converted_from_tensorflow() -> OrderedDict[str, torch.Tensor]:
    """With Google's names, transposed storage, a tied head and an integer buffer."""
    state: OrderedDict[str, torch.Tensor] = OrderedDict()
    state["bert.embeddings.position_ids"] = torch.arange(48)[None]
    for name, tensor in load_file(FIXTURES / "encoder/model.safetensors").items():
        old_name = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
        is_kernel = tensor.ndim == 2 and "embeddings" not in name
        state[f"bert.{old_name}"] = tensor.T.contiguous().T if is_kernel else tensor.clone()
    state["cls.predictions.decoder.weight"] = state["bert.embeddings.word_embeddings.weight"]
    state.__dict__["_metadata"] = OrderedDict([("", {"version": 1})])
    return state


def main() -> None:
    folder = FIXTURES / "old-encoder"
    folder.mkdir(exist_ok=True)
    ids = json.loads((FIXTURES / "encoder/tokenizer.json").read_text())["model"]["vocab"]
    (folder / "vocab.txt").write_text("".join(f"{piece}\n" for piece in sorted(ids, key=ids.get)))
    state = as_converted_from_tensorflow()
    torch.save(state, folder / "zip.bin")
    torch.save(state, folder / "legacy.bin", _use_new_zipfile_serialization=False)


if __name__ == "__main__":
    main()
