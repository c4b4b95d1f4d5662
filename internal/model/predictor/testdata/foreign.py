"""Writes the small ONNX models of the foreign_*_test.go files. Run in this folder: python foreign.py.

Each affine model maps a row (a, b, c) to scores = (a + 10b + 100c, -a) and total = 10b + 100c.
Each colour model scores red, green and blue by twice that channel's mean.
The text models embed the token i as (i, 1); the classifier's logits are 0 and the mean id less 5.
"""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

FLOAT, INT64, BOOL = TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL
value = helper.make_tensor_value_info
node = helper.make_node


def save(
    name: str,
    nodes: list[onnx.NodeProto],
    inputs: list[onnx.ValueInfoProto],
    outputs: list[onnx.ValueInfoProto],
    constants: dict[str, np.ndarray],
) -> None:
    initializers = [numpy_helper.from_array(array, key) for key, array in constants.items()]
    graph = helper.make_graph(nodes, name, inputs, outputs, initializers)
    opsets = [helper.make_opsetid(domain, 1 if domain else 17) for domain in sorted({n.domain for n in nodes})]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
    onnx.checker.check_model(model)
    onnx.save(model, f"{name}.onnx")


def affine(name: str, rows: int | str, inner_rows: int) -> None:
    save(
        name,
        [
            node("Reshape", ["x", "shape"], ["flat"]),
            node("MatMul", ["flat", "w"], ["scores"]),
            node("MatMul", ["scores", "ones"], ["total"]),
        ],
        [value("x", FLOAT, [rows, 3])],
        [value("scores", FLOAT, [rows, 2]), value("total", FLOAT, [rows, 1])],
        {
            "shape": np.array([inner_rows, 3], dtype=np.int64),
            "w": np.array([[1, -1], [10, 0], [100, 0]], dtype=np.float32),
            "ones": np.ones((2, 1), dtype=np.float32),
        },
    )


def colour(name: str, shape: list[int | str], axes: list[int], last: str) -> None:
    save(
        name,
        [
            node("ReduceMean", ["pixels"], ["means"], axes=axes, keepdims=0),
            node("MatMul", ["means", "w"], ["logits"]),
            node(last, ["logits"], ["scores"]),
        ],
        [value("pixels", FLOAT, shape)],
        [value("scores", FLOAT, ["n", 3])],
        {"w": 2 * np.eye(3, dtype=np.float32)},
    )


def text() -> None:
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "awful", "bad", "fine", "good", "great", "##ly"]
    ids = {word: i for i, word in enumerate(words)}
    tokenizer = {
        "normalizer": {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True, "lowercase": True},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "max_input_chars_per_word": 100,
            "continuing_subword_prefix": "##",
            "vocab": ids,
        },
    }
    Path("text").mkdir(exist_ok=True)
    Path("text/tokenizer.json").write_text(json.dumps(tokenizer) + "\n")
    inputs = [value(name, INT64, ["n", "length"]) for name in ("input_ids", "attention_mask", "token_type_ids")]
    table = {"table": np.array([[i, 1] for i in ids.values()], dtype=np.float32)}
    embed = [node("Add", ["input_ids", "token_type_ids"], ["ids"]), node("Gather", ["table", "ids"], ["hidden"])]
    save("text/encoder", embed, inputs, [value("hidden", FLOAT, ["n", "length", 2])], table)
    save(
        "text/classifier",
        [
            *embed,
            node("Cast", ["attention_mask"], ["mask"], to=FLOAT),
            node("Unsqueeze", ["mask", "two"], ["weights"]),
            node("Mul", ["hidden", "weights"], ["masked"]),
            node("ReduceSum", ["masked", "one"], ["sum"], keepdims=0),
            node("ReduceSum", ["weights", "one"], ["count"], keepdims=0),
            node("Div", ["sum", "count"], ["pooled"]),
            node("MatMul", ["pooled", "w"], ["logits"]),
        ],
        inputs,
        [value("logits", FLOAT, ["n", 2])],
        {**table, "one": np.array([1]), "two": np.array([2]), "w": np.array([[0, 1], [0, -5]], dtype=np.float32)},
    )


def main() -> None:
    colour("colour_first", ["n", 3, 4, 4], [2, 3], "Identity")
    colour("colour_last", ["n", 4, 4, 3], [1, 2], "Softmax")
    colour("colour_free", ["n", "c", "h", "w"], [2, 3], "Identity")
    text()
    save(
        "unsupported",
        [node("Frobnicate", ["x"], ["t"], domain="example"), node("Relu", ["t"], ["u"])]
        + [node("Quux", ["u"], ["y"], domain="example")],
        [value("x", FLOAT, ["n", 1])],
        [value("y", FLOAT, ["n", 1])],
        {},
    )
    affine("free", "n", -1)
    affine("fixed_at_1", 1, 1)
    affine("fixed_at_4", 4, 4)
    affine("fixed_inside", "n", 1)
    save(
        "named",
        [
            node("Add", ["id", "one"], ["next"]),
            node("Where", ["member", "zero", "price"], ["due"]),
            node("Greater", ["due", "zero"], ["owes"]),
        ],
        [value("id", INT64, ["n"]), value("price", FLOAT, ["n"]), value("member", BOOL, ["n"])],
        [value("next", INT64, ["n"]), value("due", FLOAT, ["n"]), value("owes", BOOL, ["n"])],
        {"one": np.array(1, dtype=np.int64), "zero": np.array(0, dtype=np.float32)},
    )
    save(
        "mixing",
        [node("ReduceMax", ["x"], ["most"], axes=[0]), node("Sub", ["most", "x"], ["y"])],
        [value("x", FLOAT, ["n", 1])],
        [value("y", FLOAT, ["n", 1])],
        {},
    )
    save(
        "sequence",
        [node("Relu", ["x"], ["y"])],
        [value("x", FLOAT, ["n", "length"])],
        [value("y", FLOAT, ["n", "length"])],
        {},
    )
    save(
        "sound",  # the peaks of frames of 400 samples, 200 apart
        [
            node("Unsqueeze", ["samples", "second"], ["channel"]),
            node("MaxPool", ["channel"], ["frames"], kernel_shape=[400], strides=[200]),
        ],
        [value("samples", FLOAT, ["n", "length"])],
        [value("frames", FLOAT, ["n", 1, "frames"])],
        {"second": np.array([1], dtype=np.int64)},
    )
    save(
        "two_lengths",
        [
            node("Mul", ["source", "mask"], ["seen"]),
            node("ReduceSum", ["seen", "second"], ["sum"]),
            node("Add", ["target", "sum"], ["y"]),
        ],
        [value("source", FLOAT, ["n", "s"]), value("mask", FLOAT, ["n", "s"]), value("target", FLOAT, ["n", "t"])],
        [value("y", FLOAT, ["n", "t"])],
        {"second": np.array([1], dtype=np.int64)},
    )
    save(
        "greedy",  # asks for 8 GB
        [
            node("ConstantOfShape", ["size"], ["huge"]),
            node("ReduceSum", ["huge"], ["sum"]),
            node("Add", ["x", "sum"], ["y"]),
        ],
        [value("x", FLOAT, ["n", 3])],
        [value("y", FLOAT, ["n", 3])],
        {"size": np.array([2_000_000_000], dtype=np.int64)},
    )


if __name__ == "__main__":
    main()
