"""Classifies a folder of photographs with Beam's RunInference: beam_photos.py MODEL FOLDER OUT"""

import sys
from pathlib import Path

from session import session_options  # isort: skip (it turns telemetry off before ONNX Runtime loads)

import apache_beam as beam
from apache_beam.ml.inference.base import KeyedModelHandler, RunInference
from apache_beam.ml.inference.onnx_inference import OnnxModelHandlerNumpy
from apache_beam.options.pipeline_options import PipelineOptions
from photos import prepared


class Handler(OnnxModelHandlerNumpy):
    """Makes its session's options in the worker, since they cannot be pickled."""

    def load_model(self) -> object:
        self._session_options = session_options()
        return super().load_model()


def main() -> None:
    model, folder, out = sys.argv[1:]
    handler = Handler(model, providers=["CPUExecutionProvider"], min_batch_size=16, max_batch_size=16)
    with beam.Pipeline(options=PipelineOptions(["--runner=FnApiRunner"])) as pipeline:
        _ = (
            pipeline
            | beam.Create(sorted(map(str, Path(folder).iterdir())))
            | beam.Map(lambda path: (path, prepared(path)))
            | RunInference(KeyedModelHandler(handler))
            | beam.MapTuple(lambda path, result: f"{path},{result.inference.argmax()}")
            | beam.io.WriteToText(out, shard_name_template="", header="path,prediction")
        )


if __name__ == "__main__":
    main()
