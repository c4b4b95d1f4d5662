"""Hands a PyTorch module to the command as an ONNX file, and its trained weights back."""

import copy
import inspect
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import pyarrow as pa
import pyarrow.dataset
import safetensors.torch
import torch

from gradbeam import _command, _gradients
from gradbeam._errors import UsageError

# PyTorch would take a batch of 1 for a constant.
EXAMPLE_ROWS = 3
GIVE_EXAMPLE = "give a batch of the module's inputs as example={name: tensor}"


def example_of(module: torch.nn.Module, labels: list[str], settings: Mapping[str, Any]) -> dict[str, torch.Tensor]:
    """Fills the arguments of forward from the first rows, by the rules that the command follows."""
    rows = first_rows(settings["data"])
    parameters = inspect.signature(module.forward).parameters.values()
    names = [p.name for p in parameters if p.name in rows.column_names or is_required(p)]
    others = _command.spell([settings.get("ignore") or "", settings.get("weight") or "", "id"]).split(",")
    spare = [name for name in rows.column_names if name not in names + others]
    unnamed = {name: unnamed_input(rows, spare, labels) for name in names if name not in rows.column_names}
    example = {name: unnamed[name] if name in unnamed else tensor_of(rows[name]) for name in names}
    candidates = [example, {name: x.float() for name, x in example.items()}]
    if len(names) == 1 and not unnamed:  # a column of plain numbers may happen to be called x
        candidates.append({names[0]: unnamed_input(rows, [n for n in rows.column_names if n not in others], labels)})
    trial, errors = copy.deepcopy(module).cpu().eval(), []
    for candidate in candidates:
        try:
            trial(**candidate)
        except (RuntimeError, IndexError, ValueError) as error:
            errors.append(error)
        else:
            return candidate
    shapes = {name: (x.dtype, tuple(x.shape)) for name, x in example.items()}
    raise UsageError(f"the module fails on the data's first rows, which are {shapes}: {errors[0]}") from errors[0]


def is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.kind not in (
        parameter.VAR_POSITIONAL,
        parameter.VAR_KEYWORD,
    )


def first_rows(path: str) -> pa.Table:
    try:
        kind = "csv" if path.endswith((".csv", ".csv.gz")) else "json" if path.endswith(".jsonl") else "parquet"
        return pyarrow.dataset.dataset(path, format=kind).head(EXAMPLE_ROWS)
    except (pa.ArrowException, OSError) as error:
        raise UsageError(f"Arrow cannot read the first rows of {path}: {GIVE_EXAMPLE}") from error


def unnamed_input(rows: pa.Table, spare: list[str], labels: list[str]) -> torch.Tensor:
    lists = [name for name in spare if pa.types.is_nested(rows[name].type)]
    numbers = [name for name in spare if name not in labels and is_number(rows[name].type)]
    inputs = [name for name in lists if name not in labels] or ([] if numbers else lists)
    if len(inputs) == 1:
        return tensor_of(rows[inputs[0]])
    if inputs or not numbers:
        raise UsageError(f"cannot tell which of {spare} is the module's input: name a column as forward's argument")
    return torch.stack([tensor_of(rows[name]).float() for name in numbers], 1)


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))


def tensor_of(column: pa.ChunkedArray) -> torch.Tensor:
    try:
        x = torch.from_numpy(np.array(column.to_pylist()))
    except (TypeError, ValueError) as error:
        raise UsageError(f"a column of {column.type} makes no tensor: {GIVE_EXAMPLE}") from error
    return x.float() if x.is_floating_point() else x


def export(module: torch.nn.Module, example: dict[str, torch.Tensor], outputs: Sequence[str], path: str) -> None:
    twin = copy.deepcopy(module).cpu()
    example = {name: x.cpu()[torch.arange(EXAMPLE_ROWS) % len(x)] for name, x in example.items()}
    # Dropout is exported only in training mode. Running statistics are only in evaluation mode, and are trained anyway.
    for part in twin.train().modules():
        if hasattr(part, "running_mean"):
            part.eval()
    frozen = _gradients.untrained(twin, example)
    _gradients.spell_out(twin)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Exporting a model while it is in training mode")
        program = torch.onnx.export(
            twin,
            kwargs=example,
            input_names=list(example),
            output_names=list(outputs),
            dynamic_shapes={name: {0: torch.export.Dim.DYNAMIC} for name in example},
            dynamo=True,
            optimize=False,
            verbose=False,
        )
    model = program.model_proto
    for tensor in model.graph.initializer:
        if tensor.name in frozen:
            tensor.metadata_props.add(key="gradbeam.kind", value="frozen")
    for node in model.graph.node:
        del node.metadata_props[:]  # its stack trace would make each call's file another model
    onnx.save(model, path)


def output_names(
    module: torch.nn.Module, example: dict[str, torch.Tensor], labels: list[str], settings: Mapping[str, Any]
) -> list[str]:
    """Takes those of a dict or a named tuple. Others are the labels in order, with any own losses last."""
    results = copy.deepcopy(module).cpu().eval()(**{name: x.cpu() for name, x in example.items()})
    if isinstance(results, Mapping):
        names = list(results)
    elif hasattr(results, "_fields"):
        names = list(results._fields)
    else:
        count = len(results) if isinstance(results, tuple | list) else 1
        asked = [settings.get("loss"), settings.get("train.loss"), settings.get("train", {}).get("loss")]
        losses = re.findall(r"output:([^,]+)", _command.spell(asked))
        plain = ["prediction"] if count == len(losses) + 1 else [f"output{i}" for i in range(count)]
        names = (labels + plain[len(labels) :])[: count - len(losses)] + losses
    return [f"{name}_output" if name in example else name for name in names]


def restore(module: torch.nn.Module, path: str) -> None:
    own = module.state_dict()
    trained = safetensors.torch.load_file(path)
    module.load_state_dict({name: x for name, x in trained.items() if name in own}, strict=False)
