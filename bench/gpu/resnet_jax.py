"""A step of ResNet-18 in JAX, which runs on the same compiler as gradbeam's back end."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

Weights = dict[str, jax.Array]


def loss_of(weights: Weights, statistics: Weights, pixels: jax.Array, targets: jax.Array) -> tuple[jax.Array, Weights]:
    running = {}

    def layer(x: jax.Array, conv: str, norm: str, stride: int) -> jax.Array:
        w = weights[f"{conv}.weight"]
        pads = [(w.shape[2] // 2,) * 2] * 2
        x = jax.lax.conv_general_dilated(x, w, (stride, stride), pads, dimension_numbers=("NHWC", "OIHW", "NHWC"))
        mean, variance = x.mean((0, 1, 2)), x.var((0, 1, 2))
        for name, value in ((f"{norm}.running_mean", mean), (f"{norm}.running_var", variance)):
            running[name] = 0.9 * statistics[name] + 0.1 * value
        return (x - mean) * jax.lax.rsqrt(variance + 1e-5) * weights[f"{norm}.weight"] + weights[f"{norm}.bias"]

    x = jax.nn.relu(layer(pixels / 255, "conv1", "bn1", 2))
    x = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, 3, 3, 1), (1, 2, 2, 1), ((0, 0), (1, 1), (1, 1), (0, 0)))
    for block in (f"layer{stage}.{i}" for stage in range(1, 5) for i in range(2)):
        shortcut, stride = x, 1
        if f"{block}.downsample.0.weight" in weights:
            shortcut, stride = layer(x, f"{block}.downsample.0", f"{block}.downsample.1", 2), 2
        x = jax.nn.relu(layer(x, f"{block}.conv1", f"{block}.bn1", stride))
        x = jax.nn.relu(layer(x, f"{block}.conv2", f"{block}.bn2", 1) + shortcut)
    logs = jax.nn.log_softmax(x.mean((1, 2)) @ weights["fc.weight"].T + weights["fc.bias"])
    return -jnp.take_along_axis(logs, targets[:, None], 1).mean(), running


@partial(jax.jit, donate_argnums=0)
def step(state: tuple[Weights, ...], pixels: jax.Array, targets: jax.Array) -> tuple[tuple[Weights, ...], jax.Array]:
    weights, velocity, statistics = state
    (loss, statistics), gradient = jax.value_and_grad(loss_of, has_aux=True)(weights, statistics, pixels, targets)
    velocity = jax.tree.map(lambda v, g: 0.9 * v + g, velocity, gradient)
    return (jax.tree.map(lambda w, v: w - 1e-4 * v, weights, velocity), velocity, statistics), loss


def stepper(tensors: dict[str, np.ndarray], pixels: np.ndarray, targets: np.ndarray) -> Callable[[], jax.Array]:
    weights = {name: jnp.array(t) for name, t in tensors.items() if name.endswith(("weight", "bias"))}
    statistics = {name: jnp.array(t) for name, t in tensors.items() if "running" in name}
    state = (weights, jax.tree.map(jnp.zeros_like, weights), statistics)

    def take() -> jax.Array:
        nonlocal state
        state, loss = step(state, pixels, targets.astype(np.int32))
        return loss

    return take
