"""Writes the small ONNX models of foreign_test.go. Run in this folder: python foreign.py.

Each affine model maps a row (a, b, c) to scores = (a + 10b + 100c, -a) and total = 10b + 100c.
"""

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
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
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


def main() -> None:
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
        "sequence",
        [node("Relu", ["x"], ["y"])],
        [value("x", FLOAT, ["n", "length"])],
        [value("y", FLOAT, ["n", "length"])],
        {},
    )


if __name__ == "__main__":
    main()
