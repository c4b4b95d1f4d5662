"""Single calls: products and training steps, with nothing around them."""

from collections.abc import Callable, Iterator

import numpy as np
from harness import Argument, Bench, Row, agree
from networks import crops, sentences
from safetensors.numpy import load_file, save_file

# The square, then the layers of the MLP, the CNN, MiniLM and MobileNetV3.
PRODUCTS = [
    (1024, 1024, 1024),
    (128, 256, 784),
    (128, 128, 256),
    (128, 128, 3136),
    (2048, 1536, 384),
    (2048, 384, 1536),
    (3136, 672, 112),
]
RESNET_FLOPS = 3.63e9  # for one image
MINILM_FLOPS = 1.397e9  # for 64 tokens


def compare(
    bench: Bench, kind: str, inputs: dict[str, np.ndarray], *model: Argument, most: float = 1e-3
) -> list[float]:
    """Returns our seconds and the peer's, if the results agree to that share of the largest value."""
    given, ours, theirs = (bench.fresh(name + ".safetensors") for name in ["given", "ours", "theirs"])
    save_file(inputs, given)
    times = bench.script("call.py", bench.cache / "probe", kind, given, ours, theirs, *model).figures()
    got, want = load_file(ours)["result"], load_file(theirs)["result"]
    error = np.abs(got - want).max() / np.abs(want).max()
    agree(got.shape == want.shape and error < most, f"{kind} is off by {error:.2g} of the largest value")
    return times


def normal(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def gemm(bench: Bench) -> Iterator[Row]:
    for m, n, k in PRODUCTS:
        ours, theirs = compare(bench, "gemm", {"a": normal(m, k), "b": normal(k, n)})
        yield Row(f"GEMM {m}×{n}×{k}", ours, "OpenBLAS or PyTorch", theirs, 2 * m * n * k)


def steps(precision: str) -> Callable[[Bench], Iterator[Row]]:
    def rows(bench: Bench) -> Iterator[Row]:
        peer, most = ("PyTorch", 1e-3) if precision == "float32" else ("PyTorch's autocast", 2e-2)
        batch = {"image": crops(16), "targets": np.arange(16, dtype=np.float32)}
        ours, theirs = compare(bench, "step", batch, bench.model("resnet18-batchnorm"), precision, most=most)
        yield Row(f"ResNet-18 training step, batch 16, {precision}", ours, peer, theirs, 3 * 16 * RESNET_FLOPS)
        model = bench.model("minilm-classifier")
        batch = sentences(model, 32, 64) | {"targets": np.arange(32, dtype=np.float32) % 2}
        ours, theirs = compare(bench, "step", batch, model, precision, most=most)
        yield Row(f"MiniLM training step, 32 × 64 tokens, {precision}", ours, peer, theirs, 3 * 32 * MINILM_FLOPS)

    return rows
