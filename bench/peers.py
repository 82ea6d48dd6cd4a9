"""The PyTorch reference with a model file's weights, and its exports for the other peers."""

import copy
import json
import logging
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

# These turn off the peers' usage reports, and must be set before the peers are imported.
os.environ |= {"OPENVINO_TELEMETRY_OPTOUT": "1", "NNCF_CI": "1", "ORT_DISABLE_TELEMETRY": "1"}

import onnx
import onnxruntime
import openvino
import torch
from onnxruntime.quantization import quantize_dynamic
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from graph import Document, Graph, build_graph
from model import Config, Model, threshold_loss


class RelationPass(nn.Module):
    """Maps a graph's tensors to each entity pair's logits and attention."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        stored = load_file(path)
        header = json.loads(stored["header.json"].numpy().tobytes())["config"]
        self.tokenizer = Tokenizer.from_str(stored["tokenizer.json"].numpy().tobytes().decode())
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.entity_types: list[str] = header["entity_types"]
        self.relations: list[str] = [relation["id"] for relation in header["relations"]]
        self.calibration: dict[str, float] = header["calibration"]
        bert = header["encoder"]
        self.config = Config(
            vocabulary=bert["vocabulary"],
            width=bert["width"],
            encoder_layers=bert["layers"],
            encoder_heads=bert["heads"],
            feed_forward=bert["feed_forward_width"],
            positions=bert["positions"],
            bert_eps=bert["norm_epsilon"],
            decoder_layers=header["decoder_layers"],
            block=header["bilinear_block"],
            entity_types=len(self.entity_types),
            relations=len(self.relations),
        )
        self.model = Model(self.config)

        def weight(name: str) -> Tensor:
            scale = stored.get(f"{name}.scale")
            return stored[name] if scale is None else stored[name] * scale[:, None]

        self.model.load_state_dict({name: weight(name) for name in self.model.state_dict()})
        self.eval()

    def graph(self, document: Document) -> Graph:
        return build_graph(document, self.tokenizer, self.config.positions, self.entity_types)

    def forward(self, *tensors: Tensor) -> tuple[Tensor, Tensor]:
        output = self.model(Graph(*tensors))
        return output.logits, output.attention

    def export(self, graph: Graph, stem: Path) -> None:
        """Writes STEM.f32.onnx, its quantised forms, and their input, STEM.json.

        The shapes are fixed, which lets ONNX Runtime fold and plan all that it can.
        """
        f32, int8 = stem.with_suffix(".f32.onnx"), stem.with_suffix(".int8.onnx")
        torch.onnx.export(
            self,
            tuple(graph),
            f32,
            input_names=list(Graph._fields),
            external_data=False,
            verbose=False,
        )
        quantize_dynamic(f32, int8, op_types_to_quantize=["MatMul"], per_channel=True)
        fuse_for_onnx_runtime(f32, stem.with_suffix(".fused.onnx"), self.config)
        quantise_for_openvino(f32, stem.with_suffix(".int8.xml"), graph)
        inputs = {
            name: {
                "type": str(x.numpy().dtype),
                "shape": x.shape,
                "data": x.long().flatten().tolist(),
            }
            for name, x in graph._asdict().items()
        }
        stem.with_suffix(".json").write_text(json.dumps(inputs))

    def eager(self, graph: Graph) -> Callable[[], Any]:
        def run() -> object:
            with torch.inference_mode():
                return self(*graph)

        return run

    def eager_on(self, device: torch.device, graph: Graph) -> Callable[[], Any]:
        """Runs in f16, on an input copied beforehand. Reading back is timed, as for ncdre."""
        model = copy.deepcopy(self.model).to(device, torch.float16)
        on_device = Graph(*(it.to(device) for it in graph))

        def run() -> object:
            with torch.inference_mode(), device:
                output = model(on_device)
                return output.logits.cpu(), output.attention.cpu()

        return run

    def training_step(
        self, device: torch.device, graph: Graph, documents: int, negative_pairs: int
    ) -> Callable[[], Any]:
        """An AdamW step on copies of one document, with all-negative labels, no dropout and no
        evidence loss. A GPU encodes the copies as one batch, and multiplies in bfloat16."""
        model, on_gpu = copy.deepcopy(self.model).to(device), device.type != "cpu"
        network, encoder, table = model.ncdre, model.ncdre.encoder, model.embeddings.table.detach()
        optimiser = torch.optim.AdamW(network.parameters(), 1e-6, fused=True)
        graph = graph._replace(pairs=graph.pairs[:negative_pairs])
        graph = Graph(*(it.to(device) for it in graph))
        batch = documents if on_gpu else 1

        def run() -> object:
            optimiser.zero_grad()
            for _ in range(documents // batch):
                with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu):
                    hidden = encoder.bert(encoder.embed(table, graph).repeat(batch, 1, 1))
                    encoded = [encoder.join(it, graph) for it in hidden.chunk(batch)]
                    outputs = [network.after_encoder(*it, graph, False) for it in encoded]
                logits = torch.cat([output.logits for output in outputs]).float()
                threshold_loss(logits, torch.zeros_like(logits, dtype=torch.bool)).backward()
            norm = nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            return norm.item()

        return run

    def max_score_difference(
        self,
        logits: Any,  # noqa: ANN401
        graph: Graph,
        facts: list[dict[str, Any]],
    ) -> float:
        """The largest difference between a peer's score and ncdre's, over ncdre's facts."""
        rows = dict(zip(map(tuple, graph.pairs.tolist()), logits.tolist(), strict=True))

        def score(fact: dict[str, Any]) -> float:
            row = rows[fact["head"], fact["tail"]]
            margin = row[1 + self.relations.index(fact["relation"])] - row[0]
            softened = margin**2 / (margin + self.calibration["knee"]) if margin > 0 else margin
            return 1 / (1 + math.exp(-softened / self.calibration["temperature"]))

        return max(abs(score(fact) - float(fact["score"])) for fact in facts)


def fuse_for_onnx_runtime(source: Path, target: Path, config: Config) -> None:
    """Runs ONNX Runtime's optimiser for transformers, and quantises what it makes."""
    # This tool and NNCF are slow to import, and only an export needs them.
    from onnxruntime.transformers.optimizer import optimize_model

    fused = optimize_model(str(source), "bert", config.encoder_heads, config.width, opt_level=1)
    quantize_dynamic(
        fused.model,
        target,
        op_types_to_quantize=["MatMul", "Attention"],
        per_channel=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def quantise_for_openvino(source: Path, target: Path, graph: Graph) -> None:
    """NNCF's static int8. It is calibrated on the input that is timed, in the peer's favour."""
    import nncf

    nncf.set_log_level(logging.ERROR)
    model = openvino.Core().read_model(source)
    samples = nncf.Dataset([openvino_inputs(model, graph)])
    model = nncf.quantize(model, samples, model_type=nncf.ModelType.TRANSFORMER, subset_size=1)
    openvino.save_model(model, target, compress_to_fp16=False)


def openvino_inputs(model: Any, graph: Graph) -> dict[str, Any]:  # noqa: ANN401
    tensors = graph._asdict()
    names = [name for given in model.inputs for name in given.names if name in tensors]
    return {name: tensors[name].numpy() for name in names}


def open_vino(path: Path, graph: Graph, threads: int) -> Callable[[], Any]:
    """What is not int8 runs in bfloat16 if the CPU has it, and else in f32."""
    core = openvino.Core()
    has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "bf16" if has_bf16 else "f32",
        # Pinning would also hold the other contenders in this process to one core.
        "ENABLE_CPU_PINNING": False,
    }
    model = core.compile_model(path, "CPU", settings)
    request, inputs = model.create_infer_request(), openvino_inputs(model, graph)
    return lambda: request.infer(inputs, share_inputs=True, share_outputs=True)


def onnx_runtime(path: Path, graph: Graph, threads: int) -> Callable[[], Any]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    inputs = {given.name: getattr(graph, given.name).numpy() for given in session.get_inputs()}
    return lambda: session.run(None, inputs)
