"""Times bench/probe and a peer in turn: call.py PROBE KIND IN OURS THEIRS [MODEL PRECISION]

It prints the seconds of each, and saves their results.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable

import numpy as np
from safetensors.numpy import load_file, save_file

THREADS = int(os.environ["PEER_THREADS"])
TURNS = 7
Inputs = dict[str, np.ndarray]
Work = Callable[[], np.ndarray]


def gemm(inputs: Inputs) -> list[Work]:
    import torch

    torch.set_num_threads(THREADS)
    a, b = torch.tensor(inputs["a"]), torch.tensor(inputs["b"])
    c = a @ b
    result = c.numpy()

    def multiply() -> np.ndarray:
        torch.mm(a, b, out=c)
        return result

    def in_openblas() -> np.ndarray:
        return np.matmul(inputs["a"], inputs["b"], out=result)

    return [in_openblas, multiply]


def step(inputs: Inputs, path: str, precision: str) -> list[Work]:
    """Gives steps of the network that the ONNX file came from: for images, one in each memory format."""
    import torch

    torch.set_num_threads(THREADS)
    torch.set_flush_denormal(True)
    targets = torch.tensor(inputs.pop("targets")).long()

    def training(model: torch.nn.Module, forward: Callable[[], torch.Tensor]) -> Work:
        optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9, fused=True)

        def train() -> np.ndarray:
            optimizer.zero_grad()
            with torch.autocast("cpu", enabled=precision == "bf16"):
                loss = torch.nn.functional.cross_entropy(forward(), targets)
            loss.backward()
            optimizer.step()
            return loss.detach().numpy().reshape(1)

        return train

    if "input_ids" in inputs:
        import transformers

        # Dropout is off, as it is in the ONNX file.
        model = transformers.AutoModelForSequenceClassification.from_pretrained(os.path.dirname(path)).eval()
        tokens = {name: torch.tensor(x) for name, x in inputs.items()}
        return [training(model, lambda: model(**tokens).logits)]

    def in_format(layout: torch.memory_format) -> Work:
        import timm

        model = timm.create_model("resnet18.a1_in1k", pretrained=True).to(memory_format=layout).train()
        images = torch.tensor(inputs["image"]).contiguous(memory_format=layout)
        return training(model, lambda: model(images))

    return [in_format(torch.contiguous_format), in_format(torch.channels_last)]


def infer(inputs: Inputs, model: str, _: str) -> list[Work]:
    from session import open_session

    session = open_session(model)
    return [lambda: session.run(None, inputs)[0]]


def median_seconds(work: Work) -> float:
    times: list[float] = []
    start = time.perf_counter()
    while time.perf_counter() - start < 0.1:
        before = time.perf_counter()
        work()
        times.append(time.perf_counter() - before)
    return statistics.median_high(times)


def in_turn(probe: list[str], works: Iterable[Work]) -> list[float]:
    """Returns the median seconds of the probe and of each work. Short turns give all the same share of the host's noise."""
    with subprocess.Popen(probe, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as process:

        def ours() -> float:
            print(file=process.stdin)
            return float(next(process.stdout))

        def rested(contender: Callable[[], float]) -> float:
            time.sleep(0.03)  # for the last one's threads to stop spinning
            return contender()

        contenders = [ours, *(lambda work=work: median_seconds(work) for work in works)]
        turns = [[rested(contender) for contender in contenders] for _ in range(TURNS)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def main() -> None:
    probe, kind, given, ours, theirs, *model = sys.argv[1:]
    works = {"gemm": gemm, "step": step, "infer": infer}[kind](load_file(given), *model)
    for work in works:
        save_file({"result": work()}, theirs)
    mine, *others = in_turn([probe, kind, given, ours, *model], works)
    print(mine, min(others))


if __name__ == "__main__":
    main()
