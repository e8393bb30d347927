"""Trains a small classifier with Adam: an ordinary JAX program, which knows nothing of reprise.

The folder `dump` beside it has the snapshots and original modules that this command leaves:

    JAX_HLO_SOURCE_FILE_CANONICALIZATION_REGEX='.*/' \\
    XLA_FLAGS="--xla_dump_to=dump --xla_dump_hlo_snapshots --xla_dump_hlo_as_proto" python train.py
"""

from __future__ import annotations

import sys
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Tree = Any


def initialize(seed: jax.Array) -> Tree:
    first, second = jax.random.split(jax.random.key(seed))
    params = {
        "w1": jax.random.normal(first, (2, 16)),
        "b1": jnp.zeros(16),
        "w2": jax.random.normal(second, (16, 3)) / 4,
    }
    zeros = jax.tree.map(jnp.zeros_like, params)
    return {"params": params, "mean": zeros, "square": zeros, "step": jnp.int32(0)}


def logits(params: Tree, x: jax.Array) -> jax.Array:
    return jax.nn.gelu(x @ params["w1"] + params["b1"]) @ params["w2"]


def train_step(state: Tree, x: jax.Array, labels: jax.Array) -> tuple[Tree, jax.Array]:
    def loss_of(params: Tree) -> jax.Array:
        return -jnp.take_along_axis(jax.nn.log_softmax(logits(params, x)), labels[:, None], 1).mean()

    loss, grads = jax.value_and_grad(loss_of)(state["params"])
    step = state["step"] + 1
    mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, state["mean"], grads)
    square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, state["square"], grads)
    rate = 0.1 * jnp.sqrt(1 - 0.999**step) / (1 - 0.9**step)
    params = jax.tree.map(lambda p, m, s: p - rate * m / (jnp.sqrt(s) + 1e-8), state["params"], mean, square)
    return {"params": params, "mean": mean, "square": square, "step": step}, loss


def accuracy(params: Tree, x: jax.Array, labels: jax.Array) -> jax.Array:
    return (logits(params, x).argmax(1) == labels).mean()


def batch(numbers: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Points in the plane, labelled by the third of the circle that they lie in."""
    x = numbers.standard_normal((32, 2), np.float32)
    return x, ((np.arctan2(x[:, 1], x[:, 0]) / (2 * np.pi) + 0.5) * 3).astype(np.int32)


def main() -> None:
    numbers = np.random.default_rng(0)
    update = jax.jit(train_step, donate_argnums=0 if "--donate" in sys.argv else ())
    state = jax.jit(initialize)(0)
    for step in range(5):
        state, loss = update(state, *batch(numbers))
        print(f"step {step}: loss {loss:.3f}")
    print(f"accuracy {jax.jit(accuracy)(state['params'], *batch(numbers)):.2f}")


if __name__ == "__main__":
    main()
