"""What the predict and serve commands keep of a plan's own speed."""

import http.client
import io
import json
import os
import shutil
import statistics
import subprocess
import tarfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Argument, Bench, Row, agree
from networks import Inputs, crops, sentences
from PIL import Image
from safetensors.numpy import load_file, save_file
from sklearn.datasets import load_sample_images
from tokenizers import Tokenizer

LENGTH = "Inference-Header-Content-Length"
Writer = Callable[[Path, int], None]


def plan(bench: Bench, model: Path, inputs: Inputs) -> Callable[[], float]:
    """Gives the seconds of one row."""
    given, rows = bench.fresh("given.safetensors"), len(next(iter(inputs.values())))
    save_file(inputs, given)
    result = bench.scratch / "ours.safetensors"
    command = [bench.cache / "probe", "infer", given, result, model, "float32"]
    return lambda: statistics.median(map(float, bench.run(*command, given="\n" * 7).output.split())) / rows


def extra_rows(bench: Bench, work: str, model: Path, inputs: Inputs, write: Writer, *flags: Argument) -> Row:
    """Takes the time of a small file from that of a large one. The work's last word is their suffix."""
    rows = len(next(iter(inputs.values())))
    few, many, suffix = rows, 12 * rows, work.split()[-1]

    def command(count: int) -> Callable[[], float]:
        data = bench.fresh(f"{count}{suffix}")
        write(data, count)
        arguments = ["--model", model, "--data", data, *flags]
        return lambda: bench.gradbeam("predict", *arguments, "--out", bench.fresh("out.parquet")).seconds

    short, long, alone = bench.in_turn(command(few), command(many), plan(bench, model, inputs))
    agree(pq.read_metadata(bench.scratch / "out.parquet").num_rows == many, "rows were lost")
    return Row(f"`predict`, each extra row: {work}", (long - short) / (many - few), "the plan alone", alone)


def whole_predict(bench: Bench) -> Iterator[Row]:
    resnet, images = bench.model("resnet18"), crops(32)
    photos = [Image.fromarray(pixels).resize((341, 256)) for pixels in load_sample_images().images]

    def npy(path: Path, count: int) -> None:
        np.save(path, np.resize(images, (count, *images.shape[1:])))

    def lists(path: Path, count: int) -> None:
        column = pa.FixedSizeListArray.from_arrays(np.resize(images, count * images[0].size), images[0].size)
        pq.write_table(pa.table({"image": column.cast(pa.list_(pa.float32()))}), path, 32, use_dictionary=False)

    def shard(path: Path, count: int) -> None:
        with tarfile.open(path, "w") as tar:
            for i in range(count):
                member, content = tarfile.TarInfo(f"{i:06}.jpg"), io.BytesIO()
                photos[i % 2].rotate(i).save(content, "JPEG", quality=90)
                member.size = content.tell()
                tar.addfile(member, io.BytesIO(content.getvalue()))

    for name, write, flags in [
        (".npy", npy, []),
        ("lists in .parquet", lists, []),
        ("JPEGs in .tar", shard, ["--preprocess", "imagenet"]),
    ]:
        yield extra_rows(bench, f"ResNet-18 from {name}", resnet, {"image": images}, write, *flags)

    minilm = bench.model("minilm")
    tokenizer = Tokenizer.from_file(str(minilm.with_name("tokenizer.json")))
    tokenizer.enable_padding()
    words = tokenizer.decode(sentences(minilm, 1, 2000)["input_ids"][0]).split()
    texts = [" ".join(words[i * 7 :][: 5 + i * 11 % 40]) for i in range(128)]
    encoded = sorted(tokenizer.encode_batch(texts), key=lambda row: sum(row.attention_mask))
    ids, mask = np.array([row.ids for row in encoded]), np.array([row.attention_mask for row in encoded])

    def lines(path: Path, count: int) -> None:
        path.write_text("".join(json.dumps({"text": texts[i % len(texts)]}) + "\n" for i in range(count)))

    tokens = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
    yield extra_rows(bench, "MiniLM from text in .jsonl", minilm, tokens, lines, "--output", "embedding")


@contextmanager
def serving(bench: Bench, model: Path) -> Iterator[http.client.HTTPConnection]:
    command = [bench.cache / "gradbeam", "serve", "--model", model, "--name", "m", "--listen", "127.0.0.1:0"]
    threads = {"GRADBEAM_THREADS": str(bench.threads)}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=os.environ | threads
    ) as server:
        try:
            address = next(line for line in server.stdout or [] if "Listening on" in line).split("//")[1].strip()
            yield http.client.HTTPConnection(address)
        finally:
            server.terminate()


def request(bench: Bench, model: Path, inputs: Inputs) -> tuple[float, np.ndarray]:
    """Returns the median time of one request, with its tensors sent and returned as bytes, and the answer."""
    types = {"float32": "FP32", "int64": "INT64"}
    tensors = [
        {"name": name, "datatype": types[x.dtype.name], "shape": x.shape, "parameters": {"binary_data_size": x.nbytes}}
        for name, x in inputs.items()
    ]
    head = json.dumps({"inputs": tensors, "parameters": {"binary_data_output": True}}).encode()
    body, times = head + b"".join(x.tobytes() for x in inputs.values()), []
    with serving(bench, model) as connection:
        for _ in range(100):
            start = time.perf_counter()
            connection.request("POST", "/v2/models/m/infer", body, {LENGTH: len(head)})
            response = connection.getresponse()
            answer = response.read()
            times.append(time.perf_counter() - start)
            agree(response.status == 200, f"serve answered {answer[:200]!r}")
    return statistics.median(times), np.frombuffer(answer[int(response.headers[LENGTH]) :], "f4")


def one_request(bench: Bench) -> Iterator[Row]:
    minilm = bench.model("minilm")
    text = sentences(minilm, 1, 32)
    for work, model, inputs in [
        ("MiniLM, 32 tokens", minilm, text | {"token_type_ids": 0 * text["input_ids"]}),
        ("ResNet-18", bench.model("resnet18"), {"image": crops(1)}),
    ]:
        yield served(bench, work, model, inputs)


def hollow(bench: Bench, model: Path, inputs: Inputs, answer: np.ndarray) -> Path:
    """Returns a model with the same inputs that only hands back as many numbers, so that a request to it is all HTTP."""
    types = {"float32": "float", "int64": "int64"}
    given = ", ".join(
        f"{types[x.dtype.name]}{['N', *x.shape[1:]]} {name}".replace("'", "") for name, x in inputs.items()
    )
    graph = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 20]>
        hollow ({given}) => (float[N, {len(answer)}] y)
        <int64[1] start = {{0}}, int64[1] end = {{1}}, int64[1] axis = {{1}}, int64[2] shape = {{1, {len(answer)}}}> {{
            flat = Flatten({next(iter(inputs))})  first = Slice(flat, start, end, axis)
            number = Cast<to = 1>(first)  y = Expand(number, shape)
        }}""")
    folder = bench.fresh("hollow")
    folder.mkdir()
    onnx.save(graph, folder / "model.onnx")
    for tokenizer in model.parent.glob("tokenizer.json"):
        shutil.copy(tokenizer, folder)
    return folder / "model.onnx"


def served(bench: Bench, work: str, model: Path, inputs: Inputs) -> Row:
    given, theirs = bench.fresh("given.safetensors"), bench.fresh("theirs.safetensors")
    save_file(inputs, given)
    answers = []

    def ours() -> float:
        seconds, answer = request(bench, model, inputs)
        answers.append(answer)
        return seconds

    whole, http_alone, runtime = bench.in_turn(
        ours,
        lambda: request(bench, hollow(bench, model, inputs, answers[0]), inputs)[0],
        lambda: bench.script(
            "call.py", bench.cache / "probe", "infer", given, bench.fresh("plan"), theirs, model, "float32"
        ).figures()[1],
    )
    agree(np.allclose(answers[0], load_file(theirs)["result"].ravel(), atol=1e-3), f"{work} differs when served")
    note = f"HTTP takes {http_alone * 1e3:.2f} ms more"
    return Row(
        f"one row through `serve`, less HTTP: {work}", whole - http_alone, "ONNX Runtime in process", runtime, note=note
    )
