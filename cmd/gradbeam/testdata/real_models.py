"""Writes inputs for real models, and what Python's own libraries make of them, for predict_long_test.go.

Usage: python real_models.py MODELS_FOLDER OUT_FOLDER
"""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from PIL import Image
from sklearn.datasets import load_sample_images
from tokenizers import Tokenizer

TEXTS = [
    "A gorgeous, witty, seductive movie.",
    "The plot is nothing but boilerplate clichés from start to finish.",
    "Ça m'a plu: 東京の夜景 was naïvely BEAUTIFUL!",
    "Dull. " * 40,
    "ok",
]


def write_photos(folder: Path) -> list[Path]:
    folder.mkdir(parents=True)
    china, flower = (Image.fromarray(pixels) for pixels in load_sample_images().images)
    photos = [china, flower, china.crop((30, 0, 330, 427)), flower.convert("L")]
    paths = [folder / f"{i}.jpg" for i in range(len(photos))]
    for photo, path in zip(photos, paths, strict=True):
        photo.save(path, quality=90)
    return paths


def imagenet(photo: Image.Image) -> np.ndarray:
    short = min(photo.size)
    width, height = (int(256 * side / short) for side in photo.size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    photo = photo.resize((width, height), Image.BILINEAR).crop((left, top, left + 224, top + 224))
    return (np.asarray(photo) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]


def vit(photo: Image.Image) -> np.ndarray:
    return np.asarray(photo.resize((224, 224), Image.BILINEAR)) / 127.5 - 1


def classify(folder: Path, logits: np.ndarray) -> dict:
    odds = np.exp(logits - logits.max())
    shown = 1 if len(logits) == 2 else logits.argmax()
    labels = (folder / "labels.txt").read_text().splitlines()
    return {"prediction": labels[logits.argmax()], "probability": float(odds[shown] / odds.sum())}


def run_images(folder: Path, prepare: Callable[[Image.Image], np.ndarray], paths: list[Path]) -> list[dict]:
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    pixels = np.stack([prepare(Image.open(path).convert("RGB")).transpose(2, 0, 1) for path in paths])
    logits = session.run(None, {session.get_inputs()[0].name: pixels.astype(np.float32)})[0]
    return [classify(folder, row) for row in logits]


def run_texts(folder: Path) -> list[np.ndarray]:
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    results = []
    for text in TEXTS:
        encoded = tokenizer.encode(text)
        fed = {"input_ids": encoded.ids, "attention_mask": encoded.attention_mask, "token_type_ids": encoded.type_ids}
        results.append(session.run(None, {i.name: np.array([fed[i.name]]) for i in session.get_inputs()})[0][0])
    return results


def main() -> None:
    models, out = Path(sys.argv[1]), Path(sys.argv[2])
    photos = write_photos(out / "photos")
    (out / "texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    expected = {
        "resnet18": run_images(models / "resnet18", imagenet, photos),
        "vit": run_images(models / "vit", vit, photos),
        "minilm": [{"embedding": hidden.mean(axis=0).tolist()} for hidden in run_texts(models / "minilm")],
        "distilbert": [classify(models / "distilbert", logits) for logits in run_texts(models / "distilbert")],
    }
    (out / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    main()
