"""Writes real models as ONNX, each in a folder with ONNX Runtime's outputs for one batch.

    python fetch_models.py FOLDER [NAME ...]

Weights come from Hugging Face. A model whose folder is complete is left alone.
Needs torch, torchvision, timm, transformers, onnx and onnxruntime.
"""

import argparse
import json
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the libraries load
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import cases
import timm
import torch
import torchvision
import transformers
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

RESNET = "resnet18.a1_in1k"
VIT = "google/vit-base-patch16-224"
MINILM = "Xenova/all-MiniLM-L6-v2"
BERT = "google-bert/bert-base-uncased"
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SENTENCES = ["A quiet, moving film about a café in Zürich.", "Dull."]

Feed = dict[str, torch.Tensor]


class Logits(torch.nn.Module):
    """Calls a Hugging Face classifier with its inputs by name."""

    def __init__(self, model: torch.nn.Module, names: Iterable[str]) -> None:
        super().__init__()
        self.model, self.names = model, list(names)

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(self.names, inputs, strict=True))).logits


def images(name: str = "image") -> Feed:
    return {name: torch.randn(2, 3, 224, 224)}


def texts(repository: str, folder: Path) -> Feed:
    shutil.copyfile(hf_hub_download(repository, "tokenizer.json"), folder / "tokenizer.json")
    return encode(folder)


def encode(folder: Path) -> Feed:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_padding()
    rows = tokenizer.encode_batch(SENTENCES)
    return {
        "input_ids": torch.tensor([r.ids for r in rows]),
        "attention_mask": torch.tensor([r.attention_mask for r in rows]),
    }


def write_labels(repository: str, folder: Path) -> None:
    labels = json.loads(Path(hf_hub_download(repository, "config.json")).read_text())["id2label"]
    (folder / "labels.txt").write_text("".join(labels[str(i)] + "\n" for i in range(len(labels))))


def export(model: torch.nn.Module, feed: Feed, folder: Path, fold: bool = True) -> Feed:
    axes = {name: {0: "batch"} | ({1: "length"} if x.ndim == 2 else {}) for name, x in feed.items()}
    torch.onnx.export(
        model.eval(),
        tuple(feed.values()),
        folder / "model.onnx",
        input_names=list(feed),
        output_names=["logits"],
        dynamic_axes=axes | {"logits": {0: "batch"}},
        do_constant_folding=fold,
        opset_version=17,
        dynamo=False,
    )
    return feed


def from_timm(name: str, folder: Path) -> Feed:
    write_labels(VIT, folder)  # both have ImageNet's classes
    return export(timm.create_model(name, pretrained=True), images(), folder)


def resnet18(folder: Path) -> Feed:
    return from_timm(RESNET, folder)


def resnet18_batchnorm(folder: Path) -> Feed:
    """Keeps BatchNorm, and records PyTorch's gradients in training for the targets 1 and 7."""
    model = timm.create_model(RESNET, pretrained=True)
    feed = export(model, images(), folder, fold=False)
    torch.nn.functional.cross_entropy(model.train().double()(feed["image"].double()), torch.tensor([1, 7])).backward()
    (folder / "gradients").mkdir(exist_ok=True)
    for name, parameter in model.named_parameters():
        cases.save(parameter.grad.float().numpy(), folder / "gradients" / f"{name}.pb")
    return feed


def resnet18_random(folder: Path) -> Feed:
    return export(timm.create_model(RESNET, pretrained=False), images(), folder, fold=False)


def resnet50(folder: Path) -> Feed:
    return from_timm("resnet50.a1_in1k", folder)


def mobilenetv3(folder: Path) -> Feed:
    return from_timm("mobilenetv3_large_100.ra_in1k", folder)


def efficientnet(folder: Path) -> Feed:
    return from_timm("efficientnet_b0.ra_in1k", folder)


def convnext(folder: Path) -> Feed:
    return from_timm("convnext_tiny.fb_in1k", folder)


def regnet(folder: Path) -> Feed:
    """Has random weights. One batch sets BatchNorm's statistics, without which the outputs vanish."""
    model = torchvision.models.regnet_y_400mf()
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        model.train()(images()["image"])
    return export(model, images(), folder)


def vit(folder: Path) -> Feed:
    write_labels(VIT, folder)
    feed = images("pixel_values")
    return export(Logits(transformers.AutoModelForImageClassification.from_pretrained(VIT), feed), feed, folder)


def minilm(folder: Path) -> Feed:
    shutil.copyfile(hf_hub_download(MINILM, "onnx/model.onnx"), folder / "model.onnx")
    feed = texts(MINILM, folder)
    return feed | {"token_type_ids": torch.zeros_like(feed["input_ids"])}


def minilm_quantized(folder: Path) -> Feed:
    shutil.copyfile(hf_hub_download(MINILM, "onnx/model_quantized.onnx"), folder / "model.onnx")
    feed = texts(MINILM, folder)
    return feed | {"token_type_ids": torch.zeros_like(feed["input_ids"])}


def minilm_classifier(folder: Path) -> Feed:
    """Has a head with random weights, and is also saved for transformers."""
    model = transformers.AutoModelForSequenceClassification.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    model.save_pretrained(folder)
    feed = texts(MINILM, folder)
    return export(Logits(model, feed), feed, folder)


def bert(folder: Path) -> Feed:
    """Has a head with random weights."""
    feed = texts(BERT, folder)
    return export(Logits(transformers.AutoModelForSequenceClassification.from_pretrained(BERT), feed), feed, folder)


def distilbert(folder: Path) -> Feed:
    write_labels(DISTILBERT, folder)
    transformers.AutoTokenizer.from_pretrained(DISTILBERT).backend_tokenizer.save(str(folder / "tokenizer.json"))
    feed = encode(folder)
    return export(
        Logits(transformers.AutoModelForSequenceClassification.from_pretrained(DISTILBERT), feed), feed, folder
    )


def main() -> None:
    writers: list[Callable[[Path], Feed]] = [
        resnet18,
        minilm,
        distilbert,
        mobilenetv3,
        resnet18_batchnorm,
        resnet18_random,
        vit,
        resnet50,
        efficientnet,
        regnet,
        convnext,
        bert,
        minilm_quantized,
        minilm_classifier,
    ]
    by_name = {write.__name__.replace("_", "-"): write for write in writers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="name", help=", ".join(by_name))
    args = parser.parse_args()
    for name in args.names or by_name:
        if name not in by_name:
            parser.error(f"there is no model {name}")
        folder = args.folder / name
        if not (folder / "test_data_set_0").exists():
            folder.mkdir(parents=True, exist_ok=True)
            torch.manual_seed(1)
            feed = by_name[name](folder)
            cases.record(folder / "model.onnx", [{key: x.numpy() for key, x in feed.items()}])


if __name__ == "__main__":
    main()
