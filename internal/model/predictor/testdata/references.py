"""Writes what sentence-transformers, transformers and timm answer, for hub_test.go to compare.

    python references.py tiny hub               # makes the committed random models too
    python references.py real OUT PHOTO...      # for GRADBEAM_HUB_CASES=OUT go test -tags long

The committed files are from transformers 5.27, sentence-transformers 6.3 and timm 1.0.32.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import timm
import tiny_models
import torch
import transformers
from PIL import Image
from sentence_transformers import CrossEncoder, SentenceTransformer

TEXTS = [
    "I love this film, it's wonderful!",
    "Angela Merkel met Satya Nadella of Microsoft in São Paulo, then flew to Zürich.",
    "",
    "東京は日本の首都です。Привет, мир! مرحبا بالعالم 😀 naïve café",
    " What a dull  and\ttedious mess. ",
    " ".join(f"On day {day} Anna paid {7 * day} euros in Oslo." for day in range(55)),
]
OTHERS = TEXTS[1:] + TEXTS[:1]
CANDIDATES = ["cinema", "politics", "money"]
FLOAT = {"dtype": torch.float32}

Rows = list[dict[str, Any]]
Case = tuple[dict[str, Any], Rows]


def embeddings(vectors: np.ndarray | torch.Tensor) -> Rows:
    """Returns a row for each vector."""
    return [{"embedding": vector.tolist()} for vector in vectors]


def classes(labels: list[str], probabilities: torch.Tensor) -> Rows:
    """Returns a row for each distribution."""
    return [{"prediction": labels[p.argmax()], "probabilities": p.tolist()} for p in probabilities]


def encoder(model: str, _: list[Image.Image]) -> Case:
    """Embeds each text."""
    return {}, embeddings(SentenceTransformer(model, model_kwargs=FLOAT).encode(TEXTS, batch_size=1))


def classify(model: str, inputs: list[Any]) -> Rows:
    """Runs the pipeline, which chooses between a softmax and sigmoids."""
    pipeline = transformers.pipeline("text-classification", model, **FLOAT)
    labels = [label for _, label in sorted(pipeline.model.config.id2label.items())]
    answers = pipeline(inputs, top_k=None, truncation=True)
    scores = [{item["label"]: item["score"] for item in answer} for answer in answers]
    return classes(labels, torch.tensor([[row[label] for label in labels] for row in scores]))


def classifier(model: str, _: list[Image.Image]) -> Case:
    """Classifies each text."""
    return {}, classify(model, TEXTS)


def pair_classifier(model: str, _: list[Image.Image]) -> Case:
    """Classifies each text with the next. Alone, the pipeline would drop an empty second text."""
    pairs = list(zip(TEXTS, OTHERS, strict=True))
    reference = CrossEncoder(model, model_kwargs=FLOAT)
    labels = [label for _, label in sorted(reference.config.id2label.items())]
    logits = reference.predict(pairs, batch_size=1, convert_to_tensor=True)
    return {"text": {"column": "text,other"}}, classes(labels, logits.softmax(1))


def reranker(model: str, _: list[Image.Image]) -> Case:
    """Scores each text with the next."""
    pairs = list(zip(TEXTS, OTHERS, strict=True))
    scores = CrossEncoder(model, model_kwargs=FLOAT).predict(pairs, batch_size=1)
    return {"text": {"column": "text,other"}}, [{"score": float(score)} for score in scores]


def tagger(model: str, _: list[Image.Image]) -> Case:
    """Finds the entities in each text."""
    pipeline = transformers.pipeline("ner", model, aggregation_strategy="simple", **FLOAT)
    rows = []
    for text in TEXTS:
        found = [
            {
                "label": entity["entity_group"],
                "text": text[entity["start"] : entity["end"]],
                "start": entity["start"],
                "end": entity["end"],
                "probability": float(entity["score"]),
            }
            for entity in pipeline(text)
        ]
        rows.append({"entities": found})
    return {}, rows


def zero_shot(model: str, _: list[Image.Image]) -> Case:
    """Chooses a candidate for each text."""
    pipeline = transformers.pipeline("zero-shot-classification", model, **FLOAT)
    answers = pipeline([[text] for text in TEXTS], CANDIDATES)  # it refuses a bare empty text
    scores = [[a["scores"][a["labels"].index(c)] for c in CANDIDATES] for a in answers]
    return {"candidates": CANDIDATES}, classes(CANDIDATES, torch.tensor(scores))


def image_encoder(model: str, photos: list[Image.Image]) -> Case:
    """Embeds each photo."""
    inputs = transformers.AutoImageProcessor.from_pretrained(model)(photos, return_tensors="pt")
    outputs = transformers.AutoModel.from_pretrained(model, **FLOAT)(**inputs)
    return {}, embeddings(outputs.pooler_output.flatten(1))


def image_classifier(model: str, photos: list[Image.Image]) -> Case:
    """Classifies each photo."""
    inputs = transformers.AutoImageProcessor.from_pretrained(model)(photos, return_tensors="pt")
    network = transformers.AutoModelForImageClassification.from_pretrained(model, **FLOAT)
    labels = [label for _, label in sorted(network.config.id2label.items())]
    return {}, classes(labels, network(**inputs).logits.softmax(1))


def timm_model(model: str, photos: list[Image.Image]) -> Case:
    """Classifies each photo or, with no head, embeds it."""
    source = "local-dir:" if Path(model).is_dir() else "hf-hub:"
    network = timm.create_model(source + model, pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    outputs = network(torch.stack([prepare(photo) for photo in photos]))
    if network.num_classes == 0:
        return {}, embeddings(outputs)
    return {}, classes([str(i) for i in range(network.num_classes)], outputs.softmax(1))


REAL = [
    ("sentence-transformers/all-MiniLM-L6-v2", encoder),
    ("sentence-transformers/all-mpnet-base-v2", encoder),
    ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", encoder),
    ("ibm-granite/granite-embedding-small-english-r2", encoder),
    ("FacebookAI/xlm-roberta-base", encoder),
    ("distilbert/distilbert-base-uncased-finetuned-sst-2-english", classifier),
    ("cross-encoder/nli-MiniLM2-L6-H768", pair_classifier),
    ("cross-encoder/nli-MiniLM2-L6-H768", zero_shot),
    ("cross-encoder/ms-marco-MiniLM-L6-v2", reranker),
    ("dslim/bert-base-NER", tagger),
    ("facebook/dinov2-small", image_encoder),
    ("google/vit-base-patch16-224", image_classifier),
    ("microsoft/resnet-50", image_classifier),
    ("timm/resnet18.a1_in1k", timm_model),
    ("timm/resnet50.a1_in1k", timm_model),
]
TINY = [
    ("bert-dense", encoder),
    ("mpnet-pools", encoder),
    ("xlm-roberta", encoder),
    ("modernbert", encoder),
    ("bert-reranker", reranker),
    ("bert-tagger", tagger),
    ("distilbert-classifier", classifier),
    ("modernbert-labels", classifier),
    ("roberta-nli", pair_classifier),
    ("roberta-nli", zero_shot),
    ("roberta-tagger", tagger),
    ("vit", image_classifier),
    ("dinov2", image_encoder),
    ("dinov2-classifier", image_classifier),
    ("resnet", image_classifier),
    ("timm-resnet", timm_model),
    ("timm-resnext", timm_model),
    ("timm-vit", timm_model),
]


def lines(models: list[Any], folder: Path | None, photos: list[Image.Image]) -> Iterator[str]:
    """Yields a line of JSON for each case. Its model is in folder, or else on the hub."""
    for name, answer in models:
        setup, rows = answer(str(folder / name) if folder else name, photos)
        images = answer in (image_encoder, image_classifier, timm_model)
        case = {"model": name if folder else f"hf://{name}", "setup": setup, "images": images}
        short = json.loads(json.dumps(rows), parse_float=lambda x: float(f"{float(x):.6g}"))
        yield json.dumps({**case, "rows": short}, separators=(",", ":"))


def main() -> None:
    """Writes cases.json, with the photos beside it."""
    torch.set_grad_enabled(False)
    tiny, out = sys.argv[1] == "tiny", Path(sys.argv[2])
    (out / "photos").mkdir(parents=True, exist_ok=True)
    if tiny:
        tiny_models.write(out, TEXTS)
    for photo in sys.argv[3:]:
        shutil.copy(photo, out / "photos")
    photos = [Image.open(path).convert("RGB") for path in sorted((out / "photos").iterdir())]
    cases = ",\n".join(lines(TINY if tiny else REAL, out if tiny else None, photos))
    (out / "cases.json").write_text(f'{{"texts": {json.dumps(TEXTS)}, "cases": [\n{cases}\n]}}\n')


if __name__ == "__main__":
    main()
