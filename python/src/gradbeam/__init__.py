"""Train and score models as Apache Beam pipelines, and score them in this process.

`train`, `predict` and `evaluate` run the gradbeam command. `load` opens a model here.
"""

from gradbeam._errors import GradbeamError, UsageError
from gradbeam._jobs import Run, evaluate, predict, train
from gradbeam._model import Model, load

__all__ = ["GradbeamError", "Model", "Run", "UsageError", "evaluate", "load", "predict", "train"]
