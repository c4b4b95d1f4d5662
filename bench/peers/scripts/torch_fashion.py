"""Trains an example's network: torch_fashion.py FOLDER mlp|cnn[-bf16] EPOCHS [PROCESSES]

Prints the seconds of an epoch, with the data in memory already, and the test accuracy.
Several processes have one thread each, and share every batch through DistributedDataParallel over gloo.
"""

import os
import sys
import tempfile
import time

import fashion
import torch
from torch import distributed, nn

BATCH = 128
AUTOCAST = sys.argv[2].endswith("-bf16")


def network(kind: str) -> nn.Module:
    if kind.startswith("mlp"):
        layers = [nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128)]
    else:
        layers = [nn.Conv2d(1, 32, 3, padding=1), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
        layers += [nn.Conv2d(32, 64, 3, padding=1), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
        layers += [nn.Flatten(), nn.Linear(3136, 128)]
    return nn.Sequential(*layers, nn.ReLU(), nn.Linear(128, 10))


def train(model: nn.Module, images: torch.Tensor, labels: torch.Tensor, epochs: int) -> float:
    rank, ranks = 0, 1
    if isinstance(model, nn.parallel.DistributedDataParallel):
        rank, ranks = distributed.get_rank(), distributed.get_world_size()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001, fused=True)
    start = time.perf_counter()
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs * -(-len(labels) // BATCH))
    for _ in range(epochs):
        for whole in torch.randperm(len(labels)).split(BATCH):
            batch = whole.chunk(ranks)[rank]
            optimizer.zero_grad()
            with torch.autocast("cpu", enabled=AUTOCAST):
                loss = nn.functional.cross_entropy(model(images[batch]), labels[batch])
            loss.backward()
            optimizer.step()
            schedule.step()
    return (time.perf_counter() - start) / epochs


def work(rank: int, ranks: int, meeting: str) -> None:
    folder, kind, epochs = sys.argv[1:4]
    torch.manual_seed(1)
    torch.set_num_threads(int(os.environ["PEER_THREADS"]) if ranks == 1 else 1)
    torch.set_flush_denormal(True)
    (images, labels), (tests, answers) = (map(torch.tensor, fashion.read(folder, part)) for part in ["train", "t10k"])
    images, tests = (((x - images.mean()) / images.std()).view(-1, 1, 28, 28) for x in (images, tests))
    if ranks > 1:
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        distributed.init_process_group("gloo", f"file://{meeting}/ranks", rank=rank, world_size=ranks)

    def trial(layout: torch.memory_format) -> float:
        seconds = train(network(kind).to(memory_format=layout), images[: 20 * BATCH], labels[: 20 * BATCH], 1)
        total = torch.tensor(seconds)
        if ranks > 1:
            distributed.all_reduce(total)  # so that all choose alike
        return total.item()

    trial(torch.contiguous_format)  # warms up
    model = network(kind).to(memory_format=min(torch.contiguous_format, torch.channels_last, key=trial))
    shared = nn.parallel.DistributedDataParallel(model, gradient_as_bucket_view=True) if ranks > 1 else model
    seconds = train(shared, images, labels, int(epochs))
    if rank == 0:
        with torch.no_grad():
            guesses = torch.cat([model(batch).argmax(1) for batch in tests.split(BATCH)])
        print(seconds, (guesses == answers).float().mean().item())
    if ranks > 1:
        distributed.destroy_process_group()


def main() -> None:
    if len(sys.argv) == 4:
        work(0, 1, "")
        return
    ranks = int(sys.argv[4])
    with tempfile.TemporaryDirectory() as meeting:
        torch.multiprocessing.spawn(work, (ranks, meeting), ranks)


if __name__ == "__main__":
    main()
