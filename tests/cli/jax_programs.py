"""Runs whole programs from across JAX's libraries, each as one jitted function of its own name."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, nn, random
from jax import scipy as jsp
from jax.experimental import ode, sparse
from jax.scipy import optimize
from jax.scipy.spatial.transform import Rotation

Array = Any
Program = Callable[..., Any]
PROGRAMS: list[tuple[Program, tuple[tuple[int, ...], ...]]] = []


def takes(*shapes: tuple[int, ...]) -> Callable[[Program], Program]:
    """Registers a program whose arguments are normal floats: 64-bit if its name ends in _f64."""

    def register(program: Program) -> Program:
        PROGRAMS.append((program, shapes))
        return program

    return register


def positive_definite(a: Array) -> Array:
    return a @ a.swapaxes(-1, -2) / a.shape[-1] + jnp.eye(a.shape[-1])


# nn


@takes((8, 33))
def activations(x: Array) -> Any:
    functions = (nn.gelu, nn.silu, nn.elu, nn.selu, nn.softplus, nn.mish, nn.hard_swish, nn.log_sigmoid)
    return [f(3 * x) for f in functions], nn.glu(x[:, :32]), nn.log_softmax(x), nn.standardize(x)


@takes((2, 12, 4, 8), (2, 12, 2, 8), (2, 12, 2, 8))
def grouped_attention_grad(q: Array, k: Array, v: Array) -> Any:
    return jax.grad(lambda *a: (nn.dot_product_attention(*a, is_causal=True) ** 2).sum(), (0, 1, 2))(q, k, v)


@takes((16, 10), (10, 12), (12,))
def bias_before_batch_norm(x: Array, w: Array, b: Array) -> Any:
    """The bias has no effect, so its gradient is nothing but rounding."""
    return jax.grad(lambda w, b: jnp.tanh(nn.standardize(x @ w + b, axis=0)).prod(1).sum(), (0, 1))(w, b)


@takes((20, 6), (6, 24), (8, 24))
def gru_grad(xs: Array, w: Array, u: Array) -> Any:
    def loss(w: Array, u: Array) -> Array:
        def cell(h: Array, x: Array) -> Any:
            (xr, xz, xn), (hr, hz, hn) = jnp.split(x @ w / 3, 3), jnp.split(h @ u / 3, 3)
            z = nn.sigmoid(xz + hz)
            h = z * h + (1 - z) * jnp.tanh(xn + nn.sigmoid(xr + hr) * hn)
            return h, h

        return (lax.scan(cell, jnp.zeros(8), xs)[1] ** 2).mean()

    return jax.value_and_grad(loss, (0, 1))(w, u)


@takes((2, 12, 12, 4), (3, 3, 1, 8), (2, 2, 8, 3))
def depthwise_pool_upsample_grad(x: Array, depthwise: Array, up: Array) -> Any:
    def loss(depthwise: Array, up: Array) -> Array:
        axes = ("NHWC", "HWIO", "NHWC")
        y = lax.conv_general_dilated(x, depthwise, (1, 1), "SAME", None, (2, 2), axes, feature_group_count=4)
        y = lax.reduce_window(y, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")
        return (lax.conv_transpose(y, up, (2, 2), "VALID", dimension_numbers=axes) ** 2).mean()

    return jax.grad(loss, (0, 1))(depthwise, up)


@takes((24, 8), (8, 4), (4, 8, 8))
def mixture_of_experts(x: Array, gate: Array, experts: Array) -> Any:
    weights, chosen = lax.top_k(nn.softmax(x @ gate), 2)
    order = jnp.argsort(chosen[:, 0])
    grouped = lax.ragged_dot(x[order], experts, jnp.bincount(chosen[:, 0], length=4))
    return jnp.einsum("tk,ti,tkio->to", weights, x, experts[chosen]), grouped


@takes((16, 32), (32, 32), (32, 4))
def mixed_precision_grad(x: Array, w: Array, v: Array) -> Any:
    def loss(w: Array, v: Array) -> Array:
        hidden = nn.gelu(x.astype(jnp.bfloat16) @ (w / 6).astype(jnp.bfloat16))
        return nn.logsumexp((hidden @ v.astype(jnp.bfloat16)).astype(jnp.float32), -1).mean()

    return jax.value_and_grad(loss, (0, 1))(w, v)


# scipy


@takes((40,), (40,))
def special_functions(x: Array, y: Array) -> Any:
    s, a, b, p = jsp.special, jnp.abs(x) + 0.5, jnp.abs(y) + 0.5, nn.sigmoid(y)
    return s.gammainc(a, b), s.betainc(a, b, p), s.zeta(a + 1, b), s.polygamma(1, a), s.i1e(x), s.ndtri(p), s.exp1(a)


@takes((30, 3), (3, 3))
def distributions_f64(x: Array, a: Array) -> Any:
    stats = jsp.stats
    joint = stats.multivariate_normal.logpdf(x, jnp.zeros(3), positive_definite(a))
    return joint, stats.t.logpdf(x, 3.0), stats.norm.logcdf(4 * x), stats.gaussian_kde(x.T)(a), stats.rankdata(x[:, 0])


@takes((4,))
def bfgs_f64(start: Array) -> Any:
    found = optimize.minimize(lambda p: jnp.cosh(p - jnp.arange(4) / 4).sum() + p[0] * p[1] / 4, start, method="BFGS")
    return found.x, found.fun, found.nit


@takes((12, 12), (12,))
def iterative_solvers_f64(a: Array, b: Array) -> Any:
    solvers, m = jsp.sparse.linalg, positive_definite(a)
    return [solve(m, b, tol=1e-12)[0] for solve in (solvers.cg, solvers.bicgstab, solvers.gmres)]


@takes((9, 7), (20, 2), (5, 3))
def interpolation_and_rotation(grid: Array, points: Array, turns: Array) -> Any:
    lookup = jsp.interpolate.RegularGridInterpolator((jnp.linspace(-4, 4, 9), jnp.linspace(-4, 4, 7)), grid)
    rotation = Rotation.from_rotvec(turns)
    return lookup(points), jnp.interp(points, jnp.arange(7.0) - 3, grid[0]), rotation.as_euler("zyx")


# signal


@takes((300,))
def spectra(x: Array) -> Any:
    frames = jsp.signal.stft(x, nperseg=50)[2]
    return frames, jsp.signal.istft(frames, nperseg=50)[1], jsp.signal.welch(x, nperseg=64)[1]


@takes((17, 19), (4, 5))
def convolutions(x: Array, k: Array) -> Any:
    signal = jsp.signal
    return signal.convolve2d(x, k), signal.correlate(x, k, "same"), signal.fftconvolve(x, k), signal.detrend(x)


@takes((6, 7, 11))
def odd_transforms_f64(x: Array) -> Any:
    return jnp.fft.fftn(x), jnp.fft.irfft2(jnp.fft.rfft2(x), (7, 11)), jsp.fft.dctn(x), jnp.fft.hfft(x + 1j)


# linalg: each result is free of the signs and phases that a factorization may choose.


@takes((3, 9, 5), (9, 2))
def least_squares(a: Array, b: Array) -> Any:
    q, r = jnp.linalg.qr(a)
    return jnp.linalg.lstsq(a[0], b)[0], jnp.linalg.pinv(a), jnp.linalg.svdvals(a), q @ r, jnp.abs(r)


@takes((2, 6, 6), (2, 6, 6))
def hermitian_functions_f64(re: Array, im: Array) -> Any:
    a = re + 1j * im
    values, vectors = jnp.linalg.eigh(a + a.conj().mT)
    return values, (vectors * jnp.tanh(values)[:, None]) @ vectors.conj().mT, jnp.linalg.inv(a), jnp.linalg.slogdet(a)


@takes((6, 6))
def matrix_functions_f64(a: Array) -> Any:
    spectrum = jnp.sort(jnp.abs(jnp.linalg.eigvals(a)))
    return jsp.linalg.expm(a), jsp.linalg.sqrtm(positive_definite(a)).real, spectrum, jsp.linalg.polar(a, method="svd")


@takes((15, 2), (15,), (2,))
def gaussian_process_grad(x: Array, y: Array, theta: Array) -> Any:
    def evidence(theta: Array) -> Array:
        squares = ((x[:, None] - x) ** 2).sum(-1)
        factor = jnp.linalg.cholesky(jnp.exp(-squares * jnp.exp(theta[0])) + nn.softplus(theta[1]) * jnp.eye(15))
        return y @ jsp.linalg.cho_solve((factor, True), y) / 2 + jnp.log(jnp.diag(factor)).sum()

    return jax.value_and_grad(evidence)(theta)


@takes((3, 10), (10, 2))
def tridiagonal_systems(bands: Array, b: Array) -> Any:
    lower, middle, upper = bands[0].at[0].set(0), bands[1] + 8, bands[2].at[-1].set(0)
    values = jsp.linalg.eigh_tridiagonal(middle, upper[:-1], eigvals_only=True)
    return lax.linalg.tridiagonal_solve(lower, middle, upper, b), values


# image


@takes((10, 13, 3))
def resizing(x: Array) -> Any:
    return [jax.image.resize(x, (17, 6, 3), method) for method in ("nearest", "linear", "cubic", "lanczos3")]


@takes((12, 12), (2, 9, 9))
def warping_grad(x: Array, flow: Array) -> Any:
    def warp(x: Array, flow: Array) -> Array:
        return (jsp.ndimage.map_coordinates(x, list(jnp.indices((9, 9)) + flow), 1, "mirror") ** 2).sum()

    patches = lax.conv_general_dilated_patches(x[None, None], (3, 3), (2, 2), "VALID")
    return jax.grad(warp, (0, 1))(x, flow), patches, jnp.histogram(x, 7)[0]


# random


@takes((6,))
def samplers(logits: Array) -> Any:
    keys, rates = random.split(random.key(1), 6), jnp.exp(logits)
    return (
        random.gamma(keys[0], rates, (5, 6)),
        random.poisson(keys[1], 9 * rates),
        random.categorical(keys[2], logits, shape=(20,)),
        random.permutation(keys[3], 50),
        random.truncated_normal(keys[4], -1, 2, (30,)),
        random.dirichlet(keys[5], rates),
    )


@takes((8, 3))
def metropolis_with_rbg_keys(starts: Array) -> Any:
    def step(x: Array, key: Array) -> Any:
        move, coin = random.split(key)
        y = x + random.normal(move, x.shape) / 2
        accept = jnp.log(random.uniform(coin, (8,))) < ((x**2).sum(1) - (y**2).sum(1)) / 2
        return jnp.where(accept[:, None], y, x), accept.sum()

    return lax.scan(step, starts, random.split(random.key(2, impl="rbg"), 30))


# sparse


@takes((14, 11), (11, 5))
def sparse_products(a: Array, b: Array) -> Any:
    coo = sparse.BCOO.fromdense(jnp.where(a > 0.8, a, 0), nse=60)
    return coo @ b, (coo.T @ coo).todense(), sparse.BCSR.from_bcoo(coo) @ b[:, 0], coo.sum(0).todense()


@takes((10, 4), (2, 40))
def message_passing_grad(features: Array, ends: Array) -> Any:
    senders, receivers = (jnp.abs(ends) * 100).astype(jnp.int32) % 10

    def readout(h: Array) -> Array:
        strongest = jax.ops.segment_max(h[senders], receivers, 10)
        return (jnp.tanh(strongest) * jax.ops.segment_sum(h[senders], receivers, 10)).sum()

    return jax.grad(readout)(features), jnp.unique(senders, size=10, fill_value=-1, return_counts=True)


# ode


@takes((2,), ())
def pendulum_adjoint_f64(start: Array, damping: Array) -> Any:
    def final_energy(start: Array, c: Array) -> Array:
        path = ode.odeint(lambda s, t: jnp.stack([s[1], -jnp.sin(s[0]) - c**2 * s[1]]), start, jnp.linspace(0, 3, 5))
        return path[-1, 1] ** 2 / 2 - jnp.cos(path[-1, 0])

    return jax.value_and_grad(final_energy, (0, 1))(start, damping)


# grad, vmap, checkpoint


@takes((5,), (5, 5))
def higher_derivatives(x: Array, w: Array) -> Any:
    def f(x: Array) -> Array:
        return nn.logsumexp(jnp.sin(w @ x) * jnp.cumprod(jnp.tanh(x))) + jnp.linalg.norm(jnp.sort(x)[:3])

    return jax.hessian(f)(x), jax.jvp(jax.grad(f), (x,), (w[0],))


@takes((12, 5), (5, 3))
def clipped_per_example_grads(x: Array, w: Array) -> Any:
    grads = jax.vmap(jax.grad(lambda w, x, y: -nn.log_softmax(x @ w)[y]), (None, 0, 0))(w, x, jnp.arange(12) % 3)
    return (grads / jnp.maximum(1, jnp.linalg.norm(grads, axis=(1, 2), keepdims=True))).mean(0)


@takes((16,), (16, 9))
def batched_control_flow(x: Array, rows: Array) -> Any:
    def one(x: Array, row: Array) -> Any:
        start = (jnp.abs(x) * 40).astype(jnp.int32) + 1
        steps = lax.while_loop(
            lambda s: s[0] != 1, lambda s: (jnp.where(s[0] % 2, 3 * s[0] + 1, s[0] // 2), s[1] + 1), (start, 0)
        )[1]
        window = lax.dynamic_slice(row, (start % 9,), (3,))
        return steps, lax.switch(steps % 3, [jnp.sin, jnp.abs, jnp.flip], window), jnp.searchsorted(jnp.sort(row), x)

    return jax.vmap(one)(x, rows)


@takes((6, 8, 8), (4, 8))
def checkpointed_layers_grad(weights: Array, x: Array) -> Any:
    @jax.checkpoint
    def layer(h: Array, w: Array) -> Any:
        return h + nn.silu(nn.standardize(h) @ w) / 3, None

    return jax.grad(lambda weights: (lax.scan(layer, x, weights)[0] ** 2).mean())(weights)


@takes((33, 4), (33, 4))
def parallel_recurrence(a: Array, b: Array) -> Any:
    states = lax.associative_scan(lambda p, q: (p[0] * q[0], q[0] * p[1] + q[1]), (nn.sigmoid(a), b))[1]
    return states, lax.cumlogsumexp(a, 0, reverse=True), jnp.quantile(b, jnp.array([0.1, 0.5]), axis=0)


if __name__ == "__main__":
    for program, shapes in PROGRAMS:
        if sys.argv[1:] and program.__name__ not in sys.argv[1:]:
            continue
        is_wide = program.__name__.endswith("_f64")
        numbers = np.random.default_rng(zlib.crc32(program.__name__.encode()))
        with jax.enable_x64(is_wide):
            arguments = [numbers.standard_normal(shape).astype("f8" if is_wide else "f4") for shape in shapes]
            jax.block_until_ready(jax.jit(program)(*arguments))
        print(program.__name__)
