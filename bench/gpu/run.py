#!/usr/bin/env python3
"""Runs the XLA back end's tests, and times it beside PyTorch. bench/gpu/bundle packs it with its programs."""

import argparse
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import SupportsFloat

import torch
from networks import BERT, ResNet
from torch import Tensor

HERE = Path(__file__).resolve().parent
WARM_UP = 2
Call = Callable[[], SupportsFloat]


@dataclass
class Work:
    kind: str  # train or embed
    precision: str
    network: torch.nn.Module
    batch: dict[str, Tensor]


def images(n: int, side: int) -> dict[str, Tensor]:
    return {
        "pixels": torch.randint(256, (n, side, side, 3), dtype=torch.uint8),
        "targets": torch.randint(1000, (n,)).float(),
    }


def texts(n: int, length: int, words: int) -> dict[str, Tensor]:
    ids = torch.randint(words, (n, length))
    masks = {"attention_mask": torch.ones_like(ids), "token_type_ids": torch.zeros_like(ids)}
    return {"input_ids": ids, **masks, "targets": torch.randint(2, (n,)).float()}


def work_named(name: str, tiny: bool) -> Work:
    torch.manual_seed(0)
    words = 100 if tiny else 30522
    if name == "resnet18":
        return Work("train", "float32", ResNet((2, 2, 2, 2), False), images(4, 64) if tiny else images(16, 224))
    if name == "resnet50":
        depths = (1, 1, 1, 1) if tiny else (3, 4, 6, 3)
        return Work("train", "bf16", ResNet(depths, True), images(4, 64) if tiny else images(128, 224))
    if name == "bert":
        network = BERT(1, 64, 4, words) if tiny else BERT(12, 768, 12, words)
        return Work("train", "bf16", network, texts(4 if tiny else 64, 128, words))
    network = BERT(1 if tiny else 6, 384, 12, words).eval()
    return Work("embed", "float32", network, texts(256 if tiny else 1024, 32, words))


def save(path: Path, tensors: dict[str, Tensor]) -> None:
    """Writes safetensors, whose package a machine with no network may lack."""
    header, data = {}, bytearray()
    for name, t in tensors.items():
        dtype, start = {torch.float32: "F32", torch.int64: "I64", torch.uint8: "U8"}[t.dtype], len(data)
        data += t.contiguous().numpy().tobytes()
        header[name] = {"dtype": dtype, "shape": list(t.shape), "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def in_pytorch(work: Work, device: str) -> Call:
    torch.backends.cudnn.benchmark = True
    network, on_gpu = work.network.to(device, memory_format=torch.channels_last), device != "cpu"
    batch = {name: t.pin_memory() if on_gpu else t for name, t in work.batch.items()}
    if "pixels" in batch:
        optimizer = torch.optim.SGD(network.parameters(), 1e-4, 0.9)
    else:
        optimizer = torch.optim.AdamW(network.parameters(), 1e-4, weight_decay=0, fused=on_gpu)

    def call() -> Tensor:
        there = {name: t.to(device, non_blocking=True) for name, t in batch.items()}
        if work.kind == "embed":
            with torch.inference_mode():
                return network(there).cpu()[0, 0]
        with torch.autocast(torch.device(device).type, torch.bfloat16, work.precision == "bf16"):
            loss = torch.nn.functional.cross_entropy(network(there), there["targets"].long())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.detach()

    return call


def in_jax(work: Work) -> Call:
    import resnet_jax

    weights = {name: t.numpy() for name, t in work.network.state_dict().items()}
    return resnet_jax.stepper(weights, work.batch["pixels"].numpy(), work.batch["targets"].numpy())


def measure(call: Call, seconds: float) -> tuple[float, float]:
    """Gives batches a second, and the first result. As in the probe, one batch is queued behind the one that runs."""
    first, *_ = (float(call()) for _ in range(WARM_UP))
    began, running, batches = time.perf_counter(), call(), 1
    while time.perf_counter() - began < seconds:
        queued = call()
        float(running)
        running, batches = queued, batches + 1
    float(running)
    return batches / (time.perf_counter() - began), first


def program(name: str, *arguments: object) -> str:
    command = [HERE / name, *map(str, arguments)]
    done = subprocess.run(command, check=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise RuntimeError(done.stdout)
    return done.stdout


def compare(name: str, options: argparse.Namespace, folder: Path) -> str:
    work = work_named(name, options.tiny or options.device == "cpu" and name != "resnet18")
    seconds = 0.1 if options.tiny else 10
    (folder / "config.json").write_text(json.dumps(work.network.config))
    save(folder / "model.safetensors", work.network.state_dict())
    save(folder / "batch.safetensors", work.batch)
    printed = program("probe", work.kind, folder, options.device, work.precision, seconds)
    ours, our_first = map(float, printed.split()[-2:])
    peer, call = ("JAX", in_jax(work)) if name == "resnet18" else ("PyTorch", in_pytorch(work, options.device))
    batches, first = measure(call, seconds)
    theirs = batches * len(work.batch["targets"])
    if not abs(our_first - first) <= (0.02 if work.precision == "bf16" else 1e-3) * max(1, abs(first)):
        raise RuntimeError(f"the first result is {our_first}, and in {peer} {first}")
    speeds = f"{ours:.1f} examples/s, {peer} {theirs:.1f}: {ours / theirs:.2f}x"
    return f"{speeds} (first results {our_first:.5f}, {first:.5f})"


def train(options: argparse.Namespace, folder: Path, *arguments: object) -> list[dict[str, float]]:
    """Gives the workers' lines of the trace."""
    program("gradbeam", "train", "--engine", "xla", "--device", options.device, "--out", folder / "run", *arguments)
    spans = map(json.loads, (folder / "run/trace/spans.jsonl").read_text().splitlines())
    return [span for span in spans if span["stage"] == "train"]


def input_path(_: str, options: argparse.Namespace, folder: Path) -> str:
    n = 64 if options.tiny else 2000
    pixels, labels = torch.randint(256, (n, 28, 28), dtype=torch.uint8), torch.randint(10, (n,), dtype=torch.uint8)
    data = folder / "train-images-idx3-ubyte"
    data.write_bytes(struct.pack(">4I", 0x803, *pixels.shape) + pixels.numpy().tobytes())
    (folder / "train-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, n) + labels.numpy().tobytes())
    settings = {
        "data.image": "{height: 224, width: 224, channels: 3}",
        "data.validation": "none",
        "model.layers": "[globalpool]",
        "train.augment": "{flip: true, crop: 8}",
        "train.batch_size": 32,
    }
    flags = [f"--set={key}={value}" for key, value in settings.items()]
    spans = train(options, folder, "--data", data, "--epochs", 3, *flags)
    seconds = sum(span["read_seconds"] + span["decode_seconds"] + span["copy_seconds"] for span in spans)
    rows = sum(span["rows"] for span in spans)
    return f"{rows / seconds:.0f} images/s read, flipped, shifted and uploaded by one thread"


def sharing(_: str, options: argparse.Namespace, folder: Path) -> str:
    share = 0 if options.device == "cpu" else 0.2
    job = ("--data", HERE / "digits.csv", "--label", "digit", "--epochs", 5, "--set", "train.sync=allreduce")
    spans = train(options, folder, *job, "--workers", 4, "--memory-share", share)
    return f"{len({span['worker'] for span in spans})} workers trained with a memory share of {share}"


def tests(_: str, __: argparse.Namespace, ___: Path) -> str:
    """Most of their time goes on compiling, so they run side by side."""
    os.environ.setdefault("GRADBEAM_DRAWS", "1")
    with ThreadPoolExecutor() as pool:
        patterns = {"ops.test": "XLA", "xla.test": ""}
        printed = "".join(pool.map(lambda name: program(name, "-test.v", "-test.run", patterns[name]), patterns))
    printed += program("pjrt.test", "-test.v")  # alone, since it runs the device out of memory
    if "--- SKIP" in printed:
        raise RuntimeError("some were skipped")
    return f"{printed.count('--- PASS')} passed"


def doctor(_: str, __: argparse.Namespace, ___: Path) -> str:
    lines = [check["detail"] for check in json.loads(program("gradbeam", "doctor", "--json"))["checks"]]
    plugin = re.search(r"through (.+?) \(PJRT", " ".join(lines))
    if not plugin:
        raise RuntimeError(lines)
    os.environ["GRADBEAM_PJRT"] = plugin[1]  # the tests take only one that is named
    return "\n".join(lines)


NETWORKS = ("resnet50", "bert", "minilm", "resnet18")
PARTS = {"tests": tests, "sharing": sharing, "input": input_path} | dict.fromkeys(NETWORKS, compare)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cuda, cuda:N or cpu")
    parser.add_argument("--tiny", action="store_true", help="only check that the benchmarks run")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; resnet18 needs JAX, and is for the CPU")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    failed = False
    for name in ["doctor", *(options.parts or (p for p in PARTS if p != "resnet18" or options.device == "cpu"))]:
        with tempfile.TemporaryDirectory() as folder:
            try:
                line = PARTS.get(name, doctor)(name, options, Path(folder))
            except (RuntimeError, ImportError) as error:
                line, failed = f"FAILED: {error}", True
        print(f"{name:9} {line}", flush=True)
        torch.cuda.empty_cache()
    return failed


if __name__ == "__main__":
    sys.exit(main())
