"""Makes a tiny random model of each architecture and head, saved by its own library."""

import json
import math
import tempfile
from pathlib import Path

import timm
import torch
import transformers as tf
from PIL import Image
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from tokenizers import Tokenizer, implementations

LAYERS = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
TEXT = {**LAYERS, "intermediate_size": 12, "vocab_size": 330, "max_position_embeddings": 42}
TAGS = dict(enumerate(["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]))
ANIMALS = dict(enumerate(["ant", "bee", "cat"]))
SPECIALS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
LENGTH = {"model_max_length": 40}


def scrambled(model: torch.nn.Module) -> torch.nn.Module:
    """Gives every tensor values that matter to the result, and halves the file."""
    for name, tensor in model.state_dict().items():
        if not tensor.is_floating_point():
            continue
        if tensor.dim() == 1 and not name.endswith(("bias", "mean")):
            tensor.uniform_(0.6, 1.4)
        else:
            tensor.normal_(0, 1 / math.sqrt(tensor[0].numel() if tensor.dim() > 1 else 16))
    return model.half()


def word_pieces(texts: list[str], kind: type, **settings: object) -> tf.TokenizersBackend:
    """Returns a tokenizer of BERT's kind."""
    trained = implementations.BertWordPieceTokenizer(lowercase=settings.get("do_lower_case", True))
    specials = [*SPECIALS, "[UNK]"] if kind is tf.MPNetTokenizer else None
    options = {"special_tokens": specials} if specials else {}
    trained.train_from_iterator(texts, vocab_size=200, show_progress=False, **options)
    return kind(vocab=trained.get_vocab(), **LENGTH, **settings)


def byte_pairs(texts: list[str]) -> tf.TokenizersBackend:
    """Returns a tokenizer of RoBERTa's kind."""
    trained = implementations.ByteLevelBPETokenizer()
    trained.train_from_iterator(texts, 320, show_progress=False, special_tokens=SPECIALS)
    merges = [tuple(pair) for pair in json.loads(trained.to_str())["model"]["merges"]]
    return tf.RobertaTokenizer(vocab=trained.get_vocab(), merges=merges, **LENGTH)


def unigram(texts: list[str]) -> tf.TokenizersBackend:
    """Returns a tokenizer of XLM-R's kind."""
    trained = implementations.SentencePieceUnigramTokenizer()
    trained.train_from_iterator(texts[:3], 100, False, SPECIALS, unk_token="<unk>")
    vocabulary = [tuple(entry) for entry in json.loads(trained.to_str())["model"]["vocab"]]
    return tf.XLMRobertaTokenizer(vocab=vocabulary, **LENGTH)


def save(
    folder: Path, model: tf.PreTrainedModel, feeder: tf.TokenizersBackend | tf.BaseImageProcessor, **options: object
) -> None:
    """Saves a model with its tokenizer or image processor."""
    scrambled(model).save_pretrained(folder, **options)
    feeder.save_pretrained(folder)


def save_sentence(
    folder: Path,
    model: tf.PreTrainedModel,
    tokenizer: tf.TokenizersBackend,
    after: list[torch.nn.Module],
    **more: object,
) -> None:
    """Saves an encoder with sentence-transformers' modules."""
    with tempfile.TemporaryDirectory() as bare:
        save(Path(bare), model, tokenizer)
        encoder = modules.Transformer(bare, max_seq_length=24)
        whole = SentenceTransformer(modules=[encoder, *map(scrambled, after)], **more)
        whole.save(str(folder), create_model_card=False)


def keep_former_files(folder: Path) -> None:
    """Replaces tokenizer.json with the files that came before it."""
    Tokenizer.from_file(str(folder / "tokenizer.json")).model.save(str(folder))
    (folder / "tokenizer.json").unlink()


def write_text_models(out: Path, texts: list[str]) -> None:
    """Writes the models that read text."""
    uncased, bytewise = word_pieces(texts, tf.BertTokenizer), byte_pairs(texts)
    modern = {**TEXT, "local_attention": 6, "global_attn_every_n_layers": 2, "pad_token_id": 1}
    modern |= dict.fromkeys(["bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 0)
    roberta = {**TEXT, "type_vocab_size": 1}
    save_sentence(
        out / "bert-dense",
        tf.BertModel(tf.BertConfig(**TEXT)),
        uncased,
        [modules.Pooling(8, include_prompt=False), modules.Dense(8, 6), modules.Normalize()],
        prompts={"query": "anna paid: ", "document": ""},
        default_prompt_name="query",
    )
    pools = ("max", "mean_sqrt_len_tokens", "weightedmean", "lasttoken", "cls")
    save_sentence(
        out / "mpnet-pools",
        tf.MPNetModel(tf.MPNetConfig(**TEXT)),
        word_pieces(texts, tf.MPNetTokenizer),
        [modules.Pooling(8, pools), modules.LayerNorm(40)],
    )
    save(out / "xlm-roberta", tf.XLMRobertaModel(tf.XLMRobertaConfig(**roberta)), unigram(texts))
    model = tf.ModernBertForMaskedLM(tf.ModernBertConfig(**modern))
    save(out / "modernbert", model, bytewise, max_shard_size="6KB")
    model = tf.BertForSequenceClassification(tf.BertConfig(**TEXT, num_labels=1))
    save(out / "bert-reranker", model, uncased)
    model = tf.BertForTokenClassification(tf.BertConfig(**TEXT, id2label=TAGS))
    save(out / "bert-tagger", model, word_pieces(texts, tf.BertTokenizer, do_lower_case=False))
    keep_former_files(out / "bert-tagger")
    config = tf.DistilBertConfig(**TEXT, hidden_dim=12, id2label={0: "NEGATIVE", 1: "POSITIVE"})
    save(out / "distilbert-classifier", tf.DistilBertForSequenceClassification(config), uncased)
    several = {"problem_type": "multi_label_classification", "classifier_pooling": "mean"}
    config = tf.ModernBertConfig(**modern, **several, id2label=ANIMALS)
    save(out / "modernbert-labels", tf.ModernBertForSequenceClassification(config), bytewise)
    verdicts = dict(enumerate(["contradiction", "entailment", "neutral"]))
    places = {verdict: i for i, verdict in verdicts.items()}
    config = tf.RobertaConfig(**roberta, id2label=verdicts, label2id=places)
    save(out / "roberta-nli", tf.RobertaForSequenceClassification(config), bytewise)
    model = tf.RobertaForTokenClassification(tf.RobertaConfig(**roberta, id2label=TAGS))
    save(out / "roberta-tagger", model, bytewise)
    keep_former_files(out / "roberta-tagger")


def save_timm(folder: Path, name: str, classes: int, **arguments: object) -> None:
    """Saves a narrow version of one of timm's models."""
    model = scrambled(timm.create_model(name, num_classes=classes, **arguments))
    model.pretrained_cfg |= {"input_size": (3, 32, 32), "crop_pct": 0.9, "num_classes": classes}
    timm.models.save_for_hf(model, folder, model_args=arguments, safe_serialization=True)


def write_image_models(out: Path) -> None:
    """Writes the models that take images."""
    cropped = tf.BitImageProcessor(size={"shortest_edge": 37}, crop_size=32)
    config = tf.ViTConfig(**LAYERS, intermediate_size=12, image_size=32, patch_size=8)
    config.id2label = ANIMALS
    save(out / "vit", tf.ViTForImageClassification(config), tf.ViTImageProcessor(size=32))
    grid = {**LAYERS, "image_size": 48, "patch_size": 8}
    save(out / "dinov2", tf.Dinov2Model(tf.Dinov2Config(**grid)), cropped)
    config = tf.Dinov2Config(**grid, use_swiglu_ffn=True, id2label=ANIMALS)
    save(out / "dinov2-classifier", tf.Dinov2ForImageClassification(config), cropped)
    config = tf.ResNetConfig(embedding_size=4, hidden_sizes=[8, 16], depths=[2, 1], id2label=ANIMALS)
    processor = tf.ConvNextImageProcessor(size={"shortest_edge": 32})
    save(out / "resnet", tf.ResNetForImageClassification(config), processor)
    save_timm(out / "timm-resnet", "resnet10t", 3, channels=(4, 4, 8, 8), stem_width=4)
    narrow = {"channels": (4, 4, 4, 8), "layers": (1, 2, 1, 1), "cardinality": 2, "base_width": 32}
    save_timm(out / "timm-resnext", "resnext50_32x4d", 0, **narrow)
    narrow = {"img_size": 32, "patch_size": 8, "embed_dim": 8, "depth": 2, "num_heads": 2}
    save_timm(out / "timm-vit", "vit_tiny_patch16_224", 3, **narrow, init_values=0.5)


def write(out: Path, texts: list[str]) -> None:
    """Writes a folder for each model, and two photos."""
    torch.manual_seed(0)
    write_text_models(out, texts)
    write_image_models(out)
    for i, size in enumerate([(61, 43), (40, 57)]):
        blots = torch.randint(256, (6, 6, 3), dtype=torch.uint8).numpy()
        Image.fromarray(blots).resize(size).save(out / "photos" / f"{i}.png")
    for path in out.glob("**/tokenizer.json"):
        path.write_text(json.dumps(json.loads(path.read_text()), separators=(",", ":")))
