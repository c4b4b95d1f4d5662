"""Opens a model in ONNX Runtime."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads

import onnxruntime


def session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["PEER_THREADS"])
    return options


def open_session(path: str) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(path, session_options(), providers=["CPUExecutionProvider"])
