"""Inference in each precision, beside the fastest peer in that precision."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from harness import Bench, Row, agree
from PIL import Image
from safetensors.numpy import load_file, save_file
from sklearn.datasets import load_sample_images

Inputs = dict[str, np.ndarray]

# The name in fetch_models.py, and the one that is printed.
NETWORKS = {
    "resnet50": "ResNet-50",
    "mobilenetv3": "MobileNetV3",
    "efficientnet": "EfficientNet-B0",
    "convnext": "ConvNeXt-T",
    "vit": "ViT-B",
    "minilm": "MiniLM",
    "bert": "BERT-base",
}
LEAST_COSINE = {"float32": 0.999999, "bf16": 0.999, "int8": 0.99}


def crops(count: int) -> np.ndarray:
    """Returns squares from scikit-learn's two photographs, normalised as for ImageNet."""
    random, originals = np.random.default_rng(1), [Image.fromarray(x) for x in load_sample_images().images]
    boxes = [(left, top, left + 320, top + 320) for left, top in random.integers([320, 107], size=(count, 2))]
    pixels = np.stack([originals[i % 2].resize((224, 224), box=box) for i, box in enumerate(boxes)]) / 255
    return np.ascontiguousarray(((pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(0, 3, 1, 2), "f4")


def sentences(model: Path, rows: int, length: int) -> Inputs:
    """Returns rows of real English with no padding: the descriptions of scikit-learn's data sets."""
    from sklearn import datasets
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(model.with_name("tokenizer.json")))
    tokenizer.no_truncation()
    loaders = [datasets.load_iris, datasets.load_wine, datasets.load_digits, datasets.load_breast_cancer]
    first, *words, last = tokenizer.encode(" ".join(load().DESCR for load in loaders)).ids
    inner = np.resize(words, (rows, length - 2))
    ids = np.hstack([np.full((rows, 1), first), inner, np.full((rows, 1), last)])
    return {"input_ids": ids, "attention_mask": np.ones_like(ids)}


def inputs_of(name: str, model: Path) -> Inputs:
    if name == "minilm":
        texts = sentences(model, 32, 64)
        return texts | {"token_type_ids": np.zeros_like(texts["input_ids"])}
    if name == "bert":
        return sentences(model, 16, 64)
    return {"pixel_values": crops(8)} if name == "vit" else {"image": crops(16)}


def cosine(x: np.ndarray, y: np.ndarray) -> float:
    """Returns the mean over the rows."""
    x, y = (z.reshape(len(z), -1).astype("f8") for z in (x, y))
    return float(np.mean((x * y).sum(1) / np.linalg.norm(x, axis=1) / np.linalg.norm(y, axis=1)))


def network(bench: Bench, name: str, precision: str) -> Row:
    model = bench.model(name)
    given, ours, theirs = (bench.fresh(file + ".safetensors") for file in ["given", "ours", "theirs"])
    inputs = inputs_of(name, model)
    save_file(inputs, given)
    exact = model.with_name("float32.safetensors")

    def race(precision: str, result: Path) -> list[float]:
        return bench.script("network.py", bench.cache / "probe", given, ours, result, model, precision).figures()

    if precision != "float32" and not exact.exists():
        race("float32", exact)
    theirs = exact if precision == "float32" else theirs
    mine, fastest, is_runtime = race(precision, theirs)
    got, peer = (cosine(load_file(file)["result"], load_file(exact)["result"]) for file in (ours, theirs))
    agree(got >= LEAST_COSINE[precision], f"{name} in {precision} has a cosine of {got:.6f} with float32")
    rows = len(next(iter(inputs.values())))
    note = "" if precision == "float32" else f"cosine with float32 {got:.4f} and {peer:.4f}"
    winner = "ONNX Runtime" if is_runtime else "OpenVINO"
    return Row(f"{NETWORKS.get(name, name)}, {rows} rows, {precision}", mine, winner, fastest, note=note)


def in_precision(precision: str) -> Callable[[Bench], Iterator[Row]]:
    def rows(bench: Bench) -> Iterator[Row]:
        done = []
        for name in NETWORKS:
            done.append(network(bench, name, precision))
            yield done[-1]
        ours, theirs = np.exp(np.log([(row.ours, row.theirs) for row in done]).mean(0))
        yield Row(f"their geometric mean, {precision}", ours, "the faster peer", theirs)

    return rows
