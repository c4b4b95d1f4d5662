"""ResNet and BERT in plain PyTorch, with random weights under the names that timm and transformers use."""

from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def named(**parts: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(parts))


def conv(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)


class Block(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        convs = [conv(inputs, width, 3, stride), conv(width, width, 3)]
        if bottleneck:
            convs = [conv(inputs, width, 1), conv(width, width, 3, stride), conv(width, 4 * width, 1)]
        self.outputs = convs[-1].out_channels
        self.pairs = [(c, nn.BatchNorm2d(c.out_channels)) for c in convs]
        for i, (c, norm) in enumerate(self.pairs, 1):
            self.add_module(f"conv{i}", c)
            self.add_module(f"bn{i}", norm)
        self.downsample: nn.Module = nn.Identity()
        if stride > 1 or inputs != self.outputs:
            self.downsample = nn.Sequential(conv(inputs, self.outputs, 1, stride), nn.BatchNorm2d(self.outputs))

    def forward(self, x: Tensor) -> Tensor:
        y = x
        for c, norm in self.pairs[:-1]:
            y = F.relu(norm(c(y)), inplace=True)
        c, norm = self.pairs[-1]
        return F.relu(norm(c(y)) + self.downsample(x), inplace=True)


class ResNet(nn.Sequential):
    def __init__(self, depths: tuple[int, ...], bottleneck: bool) -> None:
        parts = OrderedDict(conv1=conv(3, 64, 7, 2), bn1=nn.BatchNorm2d(64), relu=nn.ReLU(), pool=nn.MaxPool2d(3, 2, 1))
        inputs = 64
        for stage, depth in enumerate(depths):
            blocks = parts[f"layer{stage + 1}"] = nn.Sequential()
            for i in range(depth):
                blocks.append(Block(inputs, 64 << stage, 2 if stage > 0 and i == 0 else 1, bottleneck))
                inputs = blocks[-1].outputs
        parts.update(mean=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), fc=nn.Linear(inputs, 1000))
        super().__init__(parts)
        self.config = {"architecture": "resnet50" if bottleneck else "resnet18"}

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        return super().forward(batch["pixels"].permute(0, 3, 1, 2) / 255)


class Layer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention = nn.Module()
        self.attention.self = nn.ModuleDict({name: nn.Linear(width, width) for name in ("query", "key", "value")})
        self.attention.output = named(dense=nn.Linear(width, width), LayerNorm=nn.LayerNorm(width, 1e-12))
        self.intermediate = named(dense=nn.Linear(width, 4 * width), gelu=nn.GELU())
        self.output = named(dense=nn.Linear(4 * width, width), LayerNorm=nn.LayerNorm(width, 1e-12))

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (f(x).unflatten(2, (self.heads, -1)).transpose(1, 2) for f in self.attention.self.values())
        mixed = F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
        x = self.attention.output.LayerNorm(x + self.attention.output.dense(mixed))
        return self.output.LayerNorm(x + self.output.dense(self.intermediate(x)))


class BERT(nn.Module):
    """In training it gives two logits, and otherwise the mean of the tokens. No sequence has padding."""

    def __init__(self, layers: int, width: int, heads: int, words: int) -> None:
        super().__init__()
        tables = {"word": words, "token_type": 2, "position": 512}
        self.embeddings = nn.ModuleDict({f"{name}_embeddings": nn.Embedding(n, width) for name, n in tables.items()})
        self.embeddings["LayerNorm"] = nn.LayerNorm(width, 1e-12)
        self.encoder = named(layer=nn.Sequential(*(Layer(width, heads) for _ in range(layers))))
        self.pooler = named(dense=nn.Linear(width, width), tanh=nn.Tanh())
        self.classifier = nn.Linear(width, 2)
        self.config = {
            "model_type": "bert",
            "num_attention_heads": heads,
            "hidden_act": "gelu",
            "hidden_dropout_prob": 0,
        }

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        e, ids = self.embeddings, batch["input_ids"]
        positions = e.position_embeddings(torch.arange(ids.shape[1], device=ids.device))
        x = self.encoder(
            e.LayerNorm(e.word_embeddings(ids) + e.token_type_embeddings(batch["token_type_ids"]) + positions)
        )
        return self.classifier(self.pooler(x[:, 0])) if self.training else x.mean(1)
