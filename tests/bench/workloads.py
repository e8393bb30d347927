"""JAX workloads of many kinds, to time beside XLA.

PROGRAMS maps a name to a function of a NumPy generator that returns (function, *arguments).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

Program = tuple[Any, ...]


def floats(rng: np.random.Generator, *shape: int, scale: float = 1.0) -> Any:
    return (scale * rng.standard_normal(shape)).astype(np.float32)


def gru_batch(rng: np.random.Generator) -> Program:
    def run(wx: Any, wh: Any, xs: Any) -> Any:
        def step(h: Any, x: Any) -> Any:
            (xr, xz, xn), (hr, hz, hn) = jnp.split(x @ wx, 3, -1), jnp.split(h @ wh, 3, -1)
            keep = jax.nn.sigmoid(xz + hz)
            return keep * h + (1 - keep) * jnp.tanh(xn + jax.nn.sigmoid(xr + hr) * hn), None

        return lax.scan(step, jnp.zeros((16, 64)), xs)[0]

    return run, floats(rng, 32, 192, scale=0.1), floats(rng, 64, 192, scale=0.1), floats(rng, 100, 16, 32)


def attention_step(rng: np.random.Generator) -> Program:
    def attend(q: Any, k: Any, v: Any) -> Any:
        return jnp.einsum("ht,htd->hd", jax.nn.softmax(jnp.einsum("hd,htd->ht", q, k) / 8), v)

    return attend, floats(rng, 12, 64), floats(rng, 12, 1024, 64), floats(rng, 12, 1024, 64)


def depthwise_block(rng: np.random.Generator) -> Program:
    def block(x: Any, depthwise: Any, pointwise: Any) -> Any:
        x = lax.conv_general_dilated(x, depthwise, (1, 1), "SAME", None, None, ("NHWC", "HWIO", "NHWC"), 64)
        x = (x - x.mean((0, 1, 2))) * lax.rsqrt(x.var((0, 1, 2)) + 1e-5)
        return jnp.clip(x, 0, 6) @ pointwise

    return block, floats(rng, 4, 56, 56, 64), floats(rng, 3, 3, 1, 64), floats(rng, 64, 64)


def kmeans(rng: np.random.Generator) -> Program:
    def fit(points: Any) -> Any:
        def step(_: Any, centres: Any) -> Any:
            nearest = ((points[:, None] - centres) ** 2).sum(-1).argmin(1)
            counts = jnp.zeros(16).at[nearest].add(1)
            return jnp.zeros_like(centres).at[nearest].add(points) / jnp.maximum(counts, 1)[:, None]

        return lax.fori_loop(0, 5, step, points[:16])

    return fit, floats(rng, 16, 8, scale=20)[np.arange(20_000) % 16] + floats(rng, 20_000, 8)


def life(rng: np.random.Generator) -> Program:
    def step(_: Any, grid: Any) -> Any:
        near = sum(jnp.roll(grid, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1)) - grid
        return ((near == 3) | ((near == 2) & (grid == 1))).astype(grid.dtype)

    return (lambda grid: lax.fori_loop(0, 20, step, grid)), rng.integers(2, size=(256, 256), dtype=np.int32)


def viterbi(rng: np.random.Generator) -> Program:
    def decode(transitions: Any, emissions: Any) -> Any:
        def step(best: Any, emission: Any) -> Any:
            scores = best[:, None] + transitions
            return scores.max(0) + emission, scores.argmax(0)

        return lax.scan(step, emissions[0], emissions)

    return decode, floats(rng, 64, 64), floats(rng, 500, 64)


def langevin_sampler(rng: np.random.Generator) -> Program:
    def sample(key: Any, x: Any) -> Any:
        def step(x: Any, key: Any) -> Any:
            return x - 0.05 * (x + jnp.tanh(x)) + 0.3 * jax.random.normal(key, x.shape), None

        return lax.scan(step, x, jax.random.split(key, 500))[0]

    return sample, rng.integers(2**32, size=2, dtype=np.uint32), floats(rng, 64)


def particles(rng: np.random.Generator) -> Program:
    def run(position: Any, velocity: Any) -> Any:
        def step(_: Any, state: Any) -> Any:
            x, v = state
            v = 0.99 * v - 0.01 * x / (1 + jnp.linalg.norm(x, axis=1, keepdims=True))
            return x + 0.1 * v, v

        return lax.fori_loop(0, 20, step, (position, velocity))

    return run, floats(rng, 50_000, 3), floats(rng, 50_000, 3)


def classifier_metrics(rng: np.random.Generator) -> Program:
    def metrics(logits: Any) -> Any:
        return logits.argmax(1), jax.nn.logsumexp(logits, 1), logits.T.reshape(-1, 8).sum(0)

    return metrics, floats(rng, 1024, 1000)


def ranking(rng: np.random.Generator) -> Program:
    return (lambda scores: (jnp.argsort(scores), lax.top_k(scores, 10))), floats(rng, 64, 2000)


KINDS = [gru_batch, attention_step, depthwise_block, kmeans, life, viterbi, langevin_sampler, particles]
PROGRAMS: dict[str, Callable[[np.random.Generator], Program]] = {
    make.__name__: make for make in [*KINDS, classifier_metrics, ranking]
}
