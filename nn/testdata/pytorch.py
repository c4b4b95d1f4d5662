"""Writes pytorch.json, PyTorch's results for the tests in pytorch_test.go.

Run it in this folder. Weights and inputs come from `noise`, which the tests repeat.
"""

import json
import math
from pathlib import Path

import torch
from torch.nn import functional


def noise(stream: int, spread: float, *shape: int) -> torch.Tensor:
    """Returns evenly spread numbers within `spread` of zero."""
    prime = 2**31 - 1
    h = (torch.arange(math.prod(shape)) + 1_000_003 * stream) * 48271 % prime
    h = (h * h + 12345) % prime
    h = h * h % prime
    return ((h.double() / prime * 2 - 1) * spread).float().reshape(shape)


def cnn_losses() -> list[float]:
    """Returns the losses of ten Adam steps."""
    batch = 16
    shapes = [(32, 1, 3, 3), (32,), (64, 32, 3, 3), (64,), (3136, 128), (128,), (128, 10), (10,)]
    spreads = [0.5, 0.1, 0.1, 0.1, 0.03, 0.1, 0.1, 0.1]
    w = [noise(i, spreads[i], *shape).requires_grad_() for i, shape in enumerate(shapes)]
    optimizer = torch.optim.Adam(w, lr=1e-3)
    losses = []
    for step in range(10):
        x = noise(100 + step % 2, 1, batch, 1, 28, 28)
        for weight, bias in (w[0:2], w[2:4]):
            x = functional.max_pool2d(functional.conv2d(x, weight, bias, padding=1).relu(), 2)
        x = (x.permute(0, 2, 3, 1).flatten(1) @ w[4] + w[5]).relu()
        loss = functional.cross_entropy(x @ w[6] + w[7], (torch.arange(batch) + step % 2) % 10)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def recurrent(kind: type[torch.nn.RNNBase], onnx_gates: list[int]) -> dict[str, list[float]]:
    """Returns the output of a bidirectional layer on sequences of lengths 4, 2 and 3,
    and the gradient of its mean square by ONNX's X, W, R and B."""
    steps, batch, width, hidden, gates = 4, 3, 2, 3, len(onnx_gates)
    shapes = [(steps, batch, width), (2, gates * hidden, width), (2, gates * hidden, hidden), (2, 2 * gates * hidden)]
    x, w, r, b = leaves = [noise(i, 1, *shape).requires_grad_() for i, shape in enumerate(shapes)]
    weights = {}
    for direction, suffix in enumerate(["l0", "l0_reverse"]):
        parts = [w[direction], r[direction], *b[direction].chunk(2)]
        for name, part in zip(["weight_ih", "weight_hh", "bias_ih", "bias_hh"], parts, strict=True):
            weights[f"{name}_{suffix}"] = torch.cat([part.chunk(gates)[gate] for gate in onnx_gates])
    packed = torch.nn.utils.rnn.pack_padded_sequence(x, torch.tensor([4, 2, 3]), enforce_sorted=False)
    y, _ = torch.func.functional_call(kind(width, hidden, bidirectional=True), weights, (packed,))
    y = torch.nn.utils.rnn.pad_packed_sequence(y)[0].reshape(steps, batch, 2, hidden).transpose(1, 2)
    y.square().mean().backward()
    gradient = torch.cat([leaf.grad.flatten() for leaf in leaves])
    return {"output": rounded(y.flatten().tolist()), "gradient": rounded(gradient.tolist())}


def rounded(values: list[float]) -> list[float]:
    return [round(value, 7) for value in values]


if __name__ == "__main__":
    results = {
        "torch": torch.__version__,
        "losses": rounded(cnn_losses()),
        "lstm": recurrent(torch.nn.LSTM, [0, 2, 3, 1]),
        "gru": recurrent(torch.nn.GRU, [1, 0, 2]),
    }
    Path("pytorch.json").write_text(json.dumps(results) + "\n")
