"""Writes an archive of models from other programs, with ONNX Runtime's outputs.

    python make_foreign.py foreign.tar.gz          # the miniatures that are committed
    python make_foreign.py --full /tmp/full.tar.gz # the real architectures

Weights are random. Needs torch, torchvision, transformers, onnxscript,
onnxruntime, scikit-learn and skl2onnx.
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the libraries load
os.environ["HF_HUB_OFFLINE"] = "1"

import cases
import numpy as np
import onnx
import skl2onnx
import torch
import transformers
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn
from torchvision import models

Feed = dict[str, torch.Tensor]
Sampler = Callable[[int], Feed]  # from a batch size; texts grow longer with it


def images(size: int) -> Sampler:
    return lambda batch: {"image": torch.randn(batch, 3, size, size)}


def texts(batch: int) -> Feed:
    mask = torch.ones(batch, 5 + 2 * batch, dtype=torch.int64)
    mask[0, -3:] = 0
    return {"input_ids": torch.randint(2, 40, mask.shape), "attention_mask": mask}


class Encoder(nn.Module):
    """Gives a Hugging Face model's outputs as a tuple."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.model(input_ids=input_ids, attention_mask=attention_mask).to_tuple()


class Reader(nn.Module):
    """Classifies texts by two recurrent layers' last output and last state."""

    def __init__(self, kind: type[nn.RNNBase], bidirectional: bool) -> None:
        super().__init__()
        self.embedding = nn.Embedding(40, 6)
        self.layers = kind(6, 4, num_layers=2, batch_first=True, bidirectional=bidirectional)
        self.head = nn.Linear(12 if bidirectional else 8, 5)

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        outputs, state = self.layers(self.embedding(input_ids))
        last = state[0] if isinstance(state, tuple) else state
        return self.head(torch.cat([outputs[:, -1], last[-1]], 1))


def words(batch: int) -> Feed:
    return {"input_ids": torch.randint(0, 40, (batch, 7))}


def classifier(channels: int, *body: nn.Module) -> nn.Module:
    stem = [nn.Conv2d(3, channels, 3, 2, 1, bias=False), nn.BatchNorm2d(channels), nn.ReLU6(), nn.MaxPool2d(3, 2, 1)]
    return nn.Sequential(*stem, *body, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 5))


def miniatures() -> Iterator[tuple[str, nn.Module, Sampler]]:
    mobile = models.mobilenetv3.InvertedResidualConfig(8, 3, 16, 8, True, "HS", 1, 1, 1.0)
    efficient = models.efficientnet.MBConvConfig(2, 5, 1, 8, 8, 1)
    text = {"vocab_size": 40, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    text |= {"intermediate_size": 16, "max_position_embeddings": 16, "initializer_range": 0.5}
    yield "resnet", classifier(8, models.resnet.BasicBlock(8, 8)), images(16)
    yield "mobilenet", classifier(8, models.mobilenetv3.InvertedResidual(mobile, nn.BatchNorm2d)), images(16)
    yield "efficientnet", classifier(8, models.efficientnet.MBConv(efficient, 0.1, nn.BatchNorm2d)), images(16)
    yield "convnext", classifier(8, models.convnext.CNBlock(8, 1.0, 0.1)), images(16)
    yield "vit", models.VisionTransformer(16, 8, 1, 2, 8, 16, num_classes=5), images(16)
    yield "bert", Encoder(transformers.BertModel(transformers.BertConfig(**text))), texts
    yield "roberta", Encoder(transformers.RobertaModel(transformers.RobertaConfig(**text))), texts
    yield "lstm", Reader(nn.LSTM, bidirectional=True), words
    yield "gru", Reader(nn.GRU, bidirectional=False), words


def full_size() -> Iterator[tuple[str, nn.Module, Sampler]]:
    for name in ["resnet18", "mobilenet_v2", "mobilenet_v3_small", "efficientnet_b0", "convnext_tiny"]:
        yield name, models.get_model(name), images(224)
    yield "vit_tiny", models.VisionTransformer(224, 16, 12, 3, 192, 768), images(224)
    minilm = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
    yield "minilm", Encoder(transformers.BertModel(transformers.BertConfig(**minilm))), texts
    yield (
        "distilbert",
        Encoder(transformers.DistilBertForSequenceClassification(transformers.DistilBertConfig())),
        texts,
    )


def enliven(model: nn.Module, sample: Sampler) -> nn.Module:
    """Replaces the zeros and ones of a fresh model, which would hide mistakes."""
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.min() == parameter.max():
                parameter += 0.1 * torch.randn_like(parameter)
        for module in model.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 0.9
        model.train()(*sample(2).values())
    return model.eval()


def export(model: nn.Module, feed: Feed, path: Path, dynamo: bool, opset: int | None, free: bool = True) -> None:
    axes = {name: {0: "batch"} | ({1: "length"} if x.ndim == 2 else {}) for name, x in feed.items()}
    shapes = {"dynamic_shapes": tuple(axes.values())} if dynamo else {"dynamic_axes": axes}
    path.parent.mkdir()
    options = {"input_names": list(feed), "opset_version": opset, "dynamo": dynamo, "verbose": False}
    torch.onnx.export(model, tuple(feed.values()), path, **options, **(shapes if free else {}))
    proto = onnx.load(path, load_external_data=False)
    for part in [proto.graph, *proto.graph.node, *proto.graph.value_info]:
        del part.metadata_props[:]  # stack traces, with this machine's paths
    onnx.save(proto, path)


def write_torch(root: Path, name: str, model: nn.Module, sample: Sampler, full: bool) -> None:
    variants = [("torchscript", False, 17), ("dynamo", True, None)]
    if not full and name == "resnet":
        variants.append(("opset11", False, 11))
    if not full and name == "bert":
        variants.append(("opset23", True, 23))
    for variant, dynamo, opset in variants:
        path = root / f"{name}_{variant}" / "model.onnx"
        export(model, sample(2), path, dynamo, opset)
        cases.record(path, [{key: x.numpy() for key, x in sample(batch).items()} for batch in (1, 3)])
    if not full and name in ("vit", "resnet", "convnext", "lstm"):
        path = root / f"{name}_batch1" / "model.onnx"
        export(model, sample(1), path, True, None, free=False)
        cases.record(path, [{key: x.numpy() for key, x in sample(1).items()} for _ in range(3)])


def write_sklearn(root: Path) -> None:
    x = np.random.default_rng(1).normal(3, 2, size=(60, 4)).astype(np.float32)
    binary, multiclass = 7 * (x[:, 0] > 3), x[:, :3].argmax(1)
    for name, kind, labels, options in [
        ("binary", MLPClassifier, binary, {"zipmap": False}),
        ("multiclass", MLPClassifier, 10 + multiclass, {"zipmap": False}),
        ("zipmap", MLPClassifier, binary, None),
        ("words", MLPClassifier, np.array(["ash", "elm", "oak"])[multiclass], None),
        ("regression", MLPRegressor, x.sum(1), None),
    ]:
        model = make_pipeline(StandardScaler(), kind(hidden_layer_sizes=(6,), solver="lbfgs", random_state=1)).fit(
            x, labels
        )
        path = root / f"sklearn_{name}" / "model.onnx"
        path.parent.mkdir()
        onnx.save(skl2onnx.to_onnx(model, x[:1], name=name, options=options), path)
        cases.record(path, [{"X": x[:9]}])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("archive", type=Path)
    args = parser.parse_args()
    torch.manual_seed(1)
    with tempfile.TemporaryDirectory() as folder:
        for name, model, sample in full_size() if args.full else miniatures():
            write_torch(Path(folder), name, enliven(model, sample), sample, args.full)
        write_sklearn(Path(folder))
        cases.pack(folder, args.archive, 0 if args.full else 9)


if __name__ == "__main__":
    main()
