"""Trains an example's network: torch_fashion.py FOLDER mlp|cnn EPOCHS

Prints the seconds of an epoch, with the data in memory already, and the test accuracy.
"""

import os
import sys
import time

import fashion
import torch
from torch import nn

BATCH = 128


def network(kind: str) -> nn.Module:
    if kind == "mlp":
        layers = [nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128)]
    else:
        layers = [nn.Conv2d(1, 32, 3, padding=1), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
        layers += [nn.Conv2d(32, 64, 3, padding=1), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
        layers += [nn.Flatten(), nn.Linear(3136, 128)]
    return nn.Sequential(*layers, nn.ReLU(), nn.Linear(128, 10))


def train(model: nn.Module, images: torch.Tensor, labels: torch.Tensor, epochs: int) -> float:
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001, fused=True)
    start = time.perf_counter()
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs * -(-len(labels) // BATCH))
    for _ in range(epochs):
        for batch in torch.randperm(len(labels)).split(BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
            optimizer.step()
            schedule.step()
    return (time.perf_counter() - start) / epochs


def main() -> None:
    folder, kind, epochs = sys.argv[1:]
    torch.manual_seed(1)
    torch.set_num_threads(int(os.environ["PEER_THREADS"]))
    torch.set_flush_denormal(True)
    (images, labels), (tests, answers) = (map(torch.tensor, fashion.read(folder, part)) for part in ["train", "t10k"])
    images, tests = (((x - images.mean()) / images.std()).view(-1, 1, 28, 28) for x in (images, tests))

    def trial(layout: torch.memory_format) -> float:
        return train(network(kind).to(memory_format=layout), images[: 20 * BATCH], labels[: 20 * BATCH], 1)

    trial(torch.contiguous_format)  # warms up
    model = network(kind).to(memory_format=min(torch.contiguous_format, torch.channels_last, key=trial))
    seconds = train(model, images, labels, int(epochs))
    with torch.no_grad():
        guesses = torch.cat([model(batch).argmax(1) for batch in tests.split(BATCH)])
    print(seconds, (guesses == answers).float().mean().item())


if __name__ == "__main__":
    main()
