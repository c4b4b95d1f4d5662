"""Times a network in bench/probe, OpenVINO and ONNX Runtime: network.py PROBE IN OURS THEIRS MODEL PRECISION

Each peer is tried with all threads on one batch, and OpenVINO also with a stream for each thread.
It prints our seconds, the fastest peer's, and 1 if that is ONNX Runtime. It saves both results.
Quantised files are kept beside the model.
"""

import os
import sys

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # so that importing it fails
os.environ["NNCF_CI"] = "1"  # which turns its own telemetry off

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import openvino as ov
from call import THREADS, Inputs, Work, in_turn
from safetensors.numpy import load_file, save_file
from session import open_session


def pieces(inputs: Inputs, rows: int) -> list[Inputs]:
    count = len(next(iter(inputs.values())))
    return [{name: x[first : first + rows] for name, x in inputs.items()} for first in range(0, count, rows)]


def has_attention(inputs: Inputs) -> bool:
    return "image" not in inputs


def for_openvino(model: Path, inputs: Inputs) -> Path:
    """Returns the model quantised by NNCF, calibrated on the inputs that it is then timed on."""
    path = model.with_name("openvino-int8.xml")
    if not path.exists():
        import nncf

        kind = nncf.ModelType.TRANSFORMER if has_attention(inputs) else None
        samples = pieces(inputs, 1)[:4]
        settings = nncf.AdvancedQuantizationParameters(disable_bias_correction=True)  # which only takes time
        options = {"subset_size": len(samples), "model_type": kind, "advanced_parameters": settings}
        ov.save_model(nncf.quantize(ov.Core().read_model(model), nncf.Dataset(samples), **options), path, False)
    return path


def for_runtime(model: Path, inputs: Inputs) -> Path:
    """Returns the model quantised as ONNX Runtime advises: as it runs for transformers, else beforehand."""
    path = model.with_name("runtime-int8.onnx")
    if path.exists():
        return path
    from onnxruntime import quantization

    class Samples(quantization.CalibrationDataReader):
        rest = iter(pieces(inputs, 1)[:4])

        def get_next(self) -> Inputs | None:
            return next(self.rest, None)

    if has_attention(inputs):
        quantization.quantize_dynamic(model, path, op_types_to_quantize=["MatMul"])
    else:
        quantization.quantize_static(model, path, Samples(), activation_type=quantization.QuantType.QUInt8)
    return path


def in_openvino(model: Path, inputs: Inputs, precision: str) -> Iterator[Work]:
    core, rows = ov.Core(), len(next(iter(inputs.values())))
    path = for_openvino(model, inputs) if precision == "int8" else model
    settings = {"INFERENCE_NUM_THREADS": THREADS}
    if precision != "int8":  # with which it chooses for itself
        settings["INFERENCE_PRECISION_HINT"] = {"float32": "f32", "bf16": "bf16"}[precision]
    for streams, each in dict.fromkeys([(1, rows), (min(THREADS, rows), max(1, rows // 8))]):
        parts, network = pieces(inputs, each), core.read_model(path)
        network.reshape({name: x.shape for name, x in parts[0].items()})
        yield streamed(core.compile_model(network, "CPU", settings | {"NUM_STREAMS": streams}), parts, streams)


def streamed(compiled: ov.CompiledModel, parts: list[Inputs], streams: int) -> Work:
    if len(parts) == 1:
        request = compiled.create_infer_request()
        return lambda: request.infer(parts[0], share_inputs=True, share_outputs=True)[0]
    queue, results = ov.AsyncInferQueue(compiled, 2 * streams), {}
    queue.set_callback(lambda request, i: results.update({i: request.get_output_tensor(0).data.copy()}))

    def run() -> np.ndarray:
        for i, part in enumerate(parts):
            queue.start_async(part, i, share_inputs=True)
        queue.wait_all()
        return np.concatenate([results[i] for i in range(len(parts))])

    return run


def in_runtime(model: Path, inputs: Inputs, precision: str) -> Iterator[Work]:
    if precision != "bf16":
        session = open_session(str(for_runtime(model, inputs) if precision == "int8" else model))
        yield lambda: session.run(None, inputs)[0]


def main() -> None:
    probe, given, ours, theirs, model, precision = sys.argv[1:]
    inputs = load_file(given)
    openvino, runtime = (list(peer(Path(model), inputs, precision)) for peer in [in_openvino, in_runtime])
    works = openvino + runtime
    results = [np.array(work()) for work in works]
    mine, *others = in_turn([probe, "infer", given, ours, model, precision], works)
    best = int(np.argmin(others))
    save_file({"result": results[best]}, theirs)
    print(mine, others[best], int(best >= len(openvino)))


if __name__ == "__main__":
    main()
