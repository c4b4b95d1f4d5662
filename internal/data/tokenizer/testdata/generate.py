"""Writes cases.json: small tokenizers, and the ids and offsets that the tokenizers library gives.

Run it from this folder. The committed file is from tokenizers 0.23.3, with sentencepiece.

With arguments `TOKENIZER.json... > FILE` it writes the same for real tokenizers, with
every Unicode character among the texts, for GRADBEAM_TOKENIZER_CASES=FILE go test.
"""

import io
import itertools
import json
import string
import sys
import tempfile
from pathlib import Path

import sentencepiece
from sentencepiece import sentencepiece_model_pb2
from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

TEXTS = [
    "",
    " \t\n",
    "The cats played, unhappily!",
    "Café naïve Ångström; cafe\u0301 İstanbul ΟΔΟΣ Straße",
    "東京は日本です。中文and한국어",
    "a\x00b\u200bc\ufffdd\x07e\u00a0f\u2028g\x85h\ue000i",
    "$5+3^2=x_y—“play”… ¿qué?",
    "the [MASK] [mask] played[SEP]cat [CLS",
    "New York new yorker covid covids xcovid covid-19",
    "ﬁsh ＣＡＴ ① 😀 🥲 cat\U0001e94a \u2e43cat",
    "a" * 20 + " " + "a" * 21 + " " + "é" * 20,
    "the cat " * 12,
    "  it's  we'll\r\n\n x <mask>  y<mask> 12 3456 नमस्ते ｶﾞ 👩\u200d👩 ",
]
WORDS = "the The cat play ##ed ##s un ##happi ##ly cafe Café naive fish new york 東 京 日 本 中 文"
LETTERS = string.ascii_letters + string.digits + string.punctuation + "éßοδσςはてです。“”—…¿한ᄒ\u0307"


def small(normalizer: object, splitter: object, processor: object) -> Tokenizer:
    """Returns a WordPiece tokenizer with a vocabulary that leaves some words unknown."""
    specials = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"]
    pieces = specials + WORDS.split() + list(LETTERS) + ["##" + c for c in LETTERS]
    vocabulary = {piece: i for i, piece in enumerate(dict.fromkeys(pieces))}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, max_input_chars_per_word=20))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    tokenizer.post_processor = processor
    tokenizer.add_special_tokens(specials)
    tokenizer.add_tokens([AddedToken("New York"), AddedToken("covid", single_word=True)])
    return tokenizer


def charsmap() -> bytes:
    """Returns a precompiled normaliser with a few rules of each kind."""
    with tempfile.NamedTemporaryFile("w") as rules:
        rules.write("FB01\t66 69\nFF23\t43\n65 301\tE9\nA0\t20\nA\t20\nD\t20\n7\t\n")
        rules.flush()
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([WORDS]),
            model_writer=model,
            model_type="char",
            normalization_rule_tsv=rules.name,
            minloglevel=2,
        )
    proto = sentencepiece_model_pb2.ModelProto.FromString(model.getvalue())
    return proto.normalizer_spec.precompiled_charsmap


def trained(model: object, normalizer: object, splitter: object, processor: object) -> Tokenizer:
    """Returns a BPE or Unigram tokenizer that has seen only some of the texts."""
    tokenizer = Tokenizer(model)
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    tokenizer.post_processor = processor
    specials = ["<unk>", "<s>", "</s>", "<pad>"]
    if isinstance(model, models.Unigram):
        trainer = trainers.UnigramTrainer(special_tokens=specials, unk_token="<unk>")
    else:
        trainer = trainers.BpeTrainer(vocab_size=150, special_tokens=specials)
    tokenizer.train_from_iterator([WORDS, *TEXTS[:4], *TEXTS[-4:]], trainer)
    tokenizer.add_special_tokens([AddedToken("<mask>", lstrip=True), AddedToken("[SEP]", rstrip=True)])
    return tokenizer


def variety() -> dict[str, Tokenizer]:
    """Returns a tokenizer for each step that is read."""
    n, p = normalizers, pre_tokenizers
    cls, sep = ("[CLS]", 1), ("[SEP]", 2)
    template = processors.TemplateProcessing("[CLS] $A [SEP] [SEP]", "$B:1 [SEP] $A", [cls, sep])
    folded = n.Sequence([n.NFKD(), n.StripAccents(), n.Lowercase(), n.Strip()])
    tokenizers = {
        "uncased": small(n.BertNormalizer(), p.BertPreTokenizer(), template),
        "cased": small(
            n.BertNormalizer(lowercase=False),
            p.BertPreTokenizer(),
            processors.BertProcessing(sep, cls),
        ),
        "accented": small(
            n.BertNormalizer(clean_text=False, handle_chinese_chars=False, strip_accents=False),
            p.WhitespaceSplit(),
            processors.RobertaProcessing(sep, cls),
        ),
        "folded": small(folded, p.Whitespace(), None),
        "bytes": trained(
            models.BPE(unk_token="<unk>"),
            n.NFC(),
            p.ByteLevel(add_prefix_space=True),
            processors.RobertaProcessing(sep, cls),
        ),
        "fused": trained(
            models.BPE(unk_token="<unk>", fuse_unk=True),
            n.Sequence([n.Prepend("▁"), n.Replace(" ", "▁")]),
            p.Sequence([p.Split("▁", "merged_with_next"), p.Digits(True), p.Punctuation()]),
            template,
        ),
        "unigram": trained(
            models.Unigram(),
            n.Sequence([n.Precompiled(charsmap()), n.Replace(Regex(" {2,}"), " ")]),
            p.Metaspace(),
            template,
        ),
    }
    tokenizers["uncased"].enable_truncation(24)
    tokenizers["cased"].enable_truncation(20, direction="left")
    return tokenizers


def case(tokenizer: Tokenizer, texts: list[str]) -> dict[str, object]:
    """Returns a tokenizer's file, with the tokens of texts, and of each of TEXTS paired with the next."""
    tokenizer.no_padding()
    file = json.loads(tokenizer.to_str())
    tokenizer.enable_truncation(**(tokenizer.truncation or {"max_length": 512}))
    single = tokenizer.encode_batch(texts)
    tokenizer.enable_truncation(**{**tokenizer.truncation, "max_length": 19})
    pairs = tokenizer.encode_batch(list(itertools.pairwise(TEXTS)))
    return {
        "tokenizer": file,
        "texts": texts,
        "ids": [e.ids for e in single],
        "offsets": [e.offsets for e in single],
        "pairs": [list(zip(e.ids, e.type_ids, strict=True)) for e in pairs],
    }


def main() -> None:
    """Writes the cases."""
    if len(sys.argv) == 1:
        compact = json.JSONEncoder(separators=(",", ":")).encode
        lines = [f'"{name}": {compact(case(t, TEXTS))}' for name, t in variety().items()]
        Path("cases.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
        return
    points = [*range(0xD800), *range(0xE000, 0x32400), *range(0xE0000, 0xE0200), 0xF0000]
    texts = TEXTS + [f"a{chr(point)}b" for point in points]
    json.dump({name: case(Tokenizer.from_file(name), texts) for name in sys.argv[1:]}, sys.stdout)


if __name__ == "__main__":
    main()
