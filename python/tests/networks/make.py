"""Writes the networks that the tests train, each with its rows and with what PyTorch makes of them.

Run it in this folder, with torch, onnxscript and pyarrow. For each network NAME it writes NAME.onnx, NAME.parquet
and NAME.json, which has the settings, the losses of ten steps of Adam on all rows, and the first row's answers then.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import onnx
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from torch import Tensor, nn
from torch.nn import functional as F

ROWS, STEPS, RATE = 32, 10, 0.01


class TwoHeads(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.shops = nn.Embedding(5, 2)
        self.body = nn.Sequential(nn.Linear(6, 12), nn.Tanh())
        self.kind, self.price = nn.Linear(12, 3), nn.Linear(12, 1)
        self.gain = nn.Parameter(torch.tensor(1.5))

    def forward(self, x: Tensor, shop: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.body(torch.cat([x, self.shops(shop)], 1))
        return self.kind(hidden), self.gain * self.price(hidden).squeeze(1)


class Autoencoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.Linear(6, 8), nn.GELU(), nn.Linear(8, 2))
        self.decode = nn.Sequential(nn.Linear(2, 8), nn.GELU(), nn.Linear(8, 6))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        code = self.encode(x)
        return self.decode(code), code


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.Sequential(nn.Conv2d(1, 4, 3, padding=1, bias=False), nn.BatchNorm2d(4), nn.ReLU())
        self.bottom = nn.Sequential(nn.MaxPool2d(2), nn.Conv2d(4, 6, 3, padding=1), nn.ReLU())
        self.up, self.head = nn.ConvTranspose2d(6, 4, 2, stride=2), nn.Conv2d(8, 3, 1)

    def forward(self, image: Tensor) -> Tensor:
        skip = self.down(image)
        return self.head(torch.cat([skip, self.up(self.bottom(skip))], 1))


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(2, 8)
        self.register_buffer("places", torch.sin(torch.arange(48.0)).reshape(6, 8))
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, dropout=0, batch_first=True)
        self.head = nn.Linear(8, 1)

    def forward(self, series: Tensor) -> Tensor:
        return self.head(self.layer(self.embed(series) + self.places)[:, -1])


class Gaussian(nn.Module):
    """Predicts a mean and its spread, and computes their negative log likelihood."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 8), nn.SiLU(), nn.Linear(8, 2))

    def forward(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_spread = self.body(x).unbind(1)
        return mean, (log_spread + 0.5 * ((y - mean) / log_spread.exp()) ** 2).mean()


class Twins(nn.Module):
    """Applies one tower twice, learns an exponent, ends in a sigmoid, and has a loss of its own beside that."""

    def __init__(self) -> None:
        super().__init__()
        self.tower = nn.Sequential(nn.Linear(4, 6, bias=False), nn.BatchNorm1d(6), nn.Tanh(), nn.LayerNorm(6))
        self.power, self.head = nn.Parameter(torch.tensor(2.0)), nn.Linear(6, 1)

    def forward(self, left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
        a, b = self.tower(left), self.tower(right)
        same = self.head(((a - b).abs() + 0.1) ** self.power).sigmoid().squeeze(1)
        return same, F.cross_entropy(a @ b.T, torch.arange(a.shape[0]))


@dataclass
class Case:
    module: nn.Module
    inputs: dict[str, Tensor]
    outputs: list[str]
    loss: Callable[..., Tensor]  # of the outputs
    answers: Callable[..., dict[str, Tensor]]  # the same, as predict's columns
    settings: dict[str, str]
    labels: dict[str, Tensor] = field(default_factory=dict)

    def run(self) -> tuple[Tensor, ...]:
        results = self.module(*self.inputs.values())
        return results if isinstance(results, tuple) else (results,)

    def table(self) -> pa.Table:
        return pa.table({name: x.tolist() for name, x in (self.inputs | self.labels).items()})


def cases() -> dict[str, Case]:
    torch.manual_seed(0)
    x, wide, shop = torch.randn(ROWS, 4), torch.randn(ROWS, 6), torch.randint(5, (ROWS,))
    kind, price = x[:, :3].argmax(1), 2 * x[:, 3] + shop
    image, series = torch.randn(ROWS, 1, 8, 8), torch.randn(ROWS, 6, 2)
    mask, following = torch.bucketize(image[:, 0], torch.tensor([-0.5, 0.5])), series[:, -2:, 0].sum(1)
    return {
        "two_heads": Case(
            TwoHeads(),
            {"x": x, "shop": shop},
            ["kind", "price"],
            lambda k, p: F.cross_entropy(k, kind) + F.huber_loss(p, price),
            lambda k, p: {"probability_kind": k.softmax(1).amax(1), "prediction_price": p},
            {"loss": "cross_entropy,huber"},
            {"kind": kind, "price": price},
        ),
        "autoencoder": Case(
            Autoencoder(),
            {"x": wide},
            ["restored", "code"],
            lambda restored, _: F.mse_loss(restored, wide),
            lambda restored, code: {"prediction": restored, "code": code},
            {"label": "x"},
        ),
        "unet": Case(
            UNet(),
            {"image": image},
            ["mask"],
            lambda logits: F.cross_entropy(logits, mask),
            lambda logits: {"probability": logits.softmax(1).amax(1)},
            {"loss": "cross_entropy"},
            {"mask": mask},
        ),
        "transformer": Case(
            Transformer(),
            {"series": series},
            ["forecast"],
            lambda forecast: F.mse_loss(forecast[:, 0], following),
            lambda forecast: {"prediction": forecast},
            {"label": "following"},
            {"following": following},
        ),
        "own_loss": Case(
            Gaussian(),
            {"x": x, "y": price},
            ["mean", "nll"],
            lambda _, nll: nll,
            lambda mean, _: {"mean": mean},
            {"loss": "output:nll"},
        ),
        "twins": Case(
            Twins(),
            {"left": x, "right": x + wide[:, :4] / 2},
            ["same", "contrast"],
            lambda same, contrast: F.binary_cross_entropy(same, (shop > 1).float()) + contrast,
            lambda same, _: {"probability": same},
            {"loss": "binary,output:contrast"},
            {"same": (shop > 1).long()},
        ),
    }


def export(case: Case, path: str) -> None:
    batch = [{0: torch.export.Dim.DYNAMIC}] * len(case.inputs)
    arguments, names = tuple(case.inputs.values()), list(case.inputs)
    case.module.eval()
    program = torch.onnx.export(
        case.module, arguments, input_names=names, output_names=case.outputs, dynamic_shapes=batch, optimize=False
    )
    model = program.model_proto
    del model.graph.value_info[:]
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of whoever ran this
    onnx.save(model, path)


def main() -> None:
    for name, case in cases().items():
        export(case, f"{name}.onnx")
        pq.write_table(case.table(), f"{name}.parquet")
        optimizer, losses = torch.optim.Adam(case.module.train().parameters(), RATE), []
        for _ in range(STEPS):
            optimizer.zero_grad()
            loss = case.loss(*case.run())
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        case.module.eval()
        answers = {column: x[0].flatten().tolist() for column, x in case.answers(*case.run()).items()}
        tensors = sorted(key for key, x in case.module.state_dict().items() if x.is_floating_point())
        expected = {"settings": case.settings, "losses": losses, "answers": answers, "tensors": tensors}
        Path(f"{name}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
