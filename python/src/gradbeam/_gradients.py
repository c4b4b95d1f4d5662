"""Spells out what matters only to training, and what the exporter would therefore drop without a word.

ONNX cannot say detach(), no_grad(), an embedding's padding_idx or a loss's label_smoothing.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.utils import _pytree

from gradbeam._errors import UsageError


def stopped(x: torch.Tensor) -> torch.Tensor:
    """Gives x by way of floor, which has no gradient. It is exact for a float32 of 2**-77 or more."""
    # From 2**23 on, every float32 is whole.
    return torch.where(x.abs() < 2.0**23, (x * 2.0**100).floor() * 2.0**-100, x.floor())


class SpellingOut(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> object:
        kwargs = kwargs or {}
        if function is torch.nn.functional.cross_entropy:
            return cross_entropy(args[0], args[1], kwargs)
        result = function(*args, **kwargs)
        if function is torch.nn.functional.embedding and kwargs["padding_idx"] is not None and result.requires_grad:
            is_padding = args[0] == kwargs["padding_idx"] % len(args[1])
            return torch.where(is_padding.unsqueeze(-1), stopped(result), result)
        if not any(x.requires_grad for x in tensors_in((args, kwargs))) or not any(map(is_cut, tensors_in(result))):
            return result
        return _pytree.tree_map_only(torch.Tensor, lambda x: stopped(x) if is_cut(x) else x, result)


def cross_entropy(logits: torch.Tensor, target: torch.Tensor, options: dict[str, Any]) -> torch.Tensor:
    """ONNX's takes only indices of classes, and the exporter drops label_smoothing."""
    functional, smoothing = torch.nn.functional, options["label_smoothing"]
    if not smoothing and not target.is_floating_point():
        return functional.cross_entropy(logits, target, **options)
    if options["size_average"] is not None or options["reduce"] is not None:
        raise UsageError("cross_entropy's size_average and reduce cannot be exported: give reduction")
    logs = logits.log_softmax(1).movedim(1, -1)
    weight = logs.new_ones(logs.shape[-1]) if options["weight"] is None else options["weight"]
    if target.is_floating_point():
        truth, counted = target.movedim(1, -1), torch.ones_like(logs[..., 0])
        mass = counted.sum()
    else:
        truth, counted = target.unsqueeze(-1) == torch.arange(logs.shape[-1]), target != options["ignore_index"]
        mass = ((truth * weight).sum(-1) * counted).sum()
    losses = -((truth * (1 - smoothing) + smoothing / logs.shape[-1]) * weight * logs).sum(-1) * counted
    return {"none": losses, "sum": losses.sum(), "mean": losses.sum() / mass}[options["reduction"]]


def is_cut(x: torch.Tensor) -> bool:
    return bool(x.is_floating_point() and not x.requires_grad)


def tensors_in(value: object) -> list[torch.Tensor]:
    return [x for x in _pytree.tree_leaves(value) if isinstance(x, torch.Tensor)]


def spell_out(module: torch.nn.Module) -> None:
    forward = module.forward

    @functools.wraps(forward)
    def spelled_out(*args: object, **kwargs: object) -> object:
        with torch.enable_grad(), SpellingOut():
            return forward(*args, **kwargs)

    module.forward = spelled_out


def untrained(module: torch.nn.Module, example: dict[str, torch.Tensor]) -> set[str]:
    """Names the parameters that no gradient reaches, which PyTorch's optimisers do not even decay."""
    with torch.enable_grad():
        steps = list(backward_steps(tensors_in(module(**example))))
    for step in steps:
        if isinstance(step, torch.autograd.function.BackwardCFunction):
            raise UsageError(f"the module has a backward of its own, {step.name()}, which ONNX cannot hold")
    reached = {id(step.variable) for step in steps if hasattr(step, "variable")}
    return {name for name, p in module.named_parameters(remove_duplicate=False) if id(p) not in reached}


def backward_steps(results: list[torch.Tensor]) -> Iterator[Any]:
    waiting, seen = [x.grad_fn for x in results], {None}
    while waiting:
        step = waiting.pop()
        if step not in seen:
            seen.add(step)
            waiting.extend(earlier for earlier, _ in step.next_functions)
            yield step
