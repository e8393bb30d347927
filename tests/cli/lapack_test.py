"""JAX's linear algebra, lowered for the CPU and for CUDA, against what JAX itself gives on the CPU.

Where signs are free, a function returns what does not depend on them.
"""

import ctypes.util
import re
import unittest

from harness import CommandTest

try:
    import jax
    import jax.numpy as jnp
    import numpy as np
    from jax.experimental import sparse
    from jax.lax import linalg as la
except ImportError:
    jax = None


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def svd(x, **options):
    u, s, vt = la.svd(x, **options)
    k = s.shape[-1]
    return s, u[..., :k] * s[..., None, :] @ vt[..., :k, :], adjoint(u) @ u, vt @ adjoint(vt)


def eig(x):
    w, left, right = la.eig(x)
    residuals = x @ right - right * w[..., None, :], adjoint(left) @ x - w[..., None] * adjoint(left)
    return jnp.sort(w.real), jnp.sort(w.imag), *residuals, jnp.linalg.norm(left, axis=-2), abs(right).sum((1, 2))


def eigh(x, lower):
    v, w = la.eigh(x, lower=lower, symmetrize_input=False)
    return w, abs(v)


def schur(x):
    t, z = la.schur(x)
    return z @ t @ adjoint(z), jnp.tril(t, -2), adjoint(z) @ z


def everything(platform, tall, square):
    wide, real = adjoint(tall), not jnp.iscomplexobj(tall)
    dominant = square + 9 * jnp.eye(4, dtype=square.dtype)
    reflectors, taus = jnp.linalg.qr(tall, mode="raw")
    diagonals = square[:, 0].at[:, 0].set(0), square[:, 1] + 1, square[:, 2].at[:, -1].set(0)
    found = {
        "lu": (la.lu(tall), la.lu(wide)),
        "cholesky": la.cholesky(wide @ tall),
        "qr": (la.qr(tall), la.qr(wide), la.qr(tall, full_matrices=False), la.qr(tall, pivoting=True)),
        "ormqr": (
            la.ormqr(reflectors.mT, taus, tall, left=True, transpose=True),
            la.ormqr(reflectors.mT, taus, wide, left=False, transpose=False),
        ),
        "solve": (
            la.triangular_solve(dominant, wide, left_side=True, lower=True, transpose_a=True, conjugate_a=True),
            la.triangular_solve(dominant, tall, left_side=False, unit_diagonal=True),
        ),
        "svd": (svd(tall), svd(wide, full_matrices=False), la.svd(wide, compute_uv=False)),
        "svd by qr": (
            svd(wide, algorithm=la.SvdAlgorithm.QR),
            svd(wide, algorithm=la.SvdAlgorithm.QR, full_matrices=False),
            svd(tall, algorithm=la.SvdAlgorithm.QR, full_matrices=False),
            la.svd(wide, algorithm=la.SvdAlgorithm.QR, compute_uv=False),
        ),
        "polar svd": svd(wide, full_matrices=False, algorithm=la.SvdAlgorithm.POLAR if platform == "cuda" else None),
        "eigh": (eigh(square, True), eigh(square, False)),
        "eig": eig(square),
        "tridiagonal": la.tridiagonal(square + adjoint(square)),
        "tridiagonal solve": [la.tridiagonal_solve(*diagonals, wide, perturb_singular=p) for p in (False, True)],
        "not finite": (la.svd(tall * jnp.nan, compute_uv=False), jnp.isnan(la.eig(square * jnp.nan)[0])),
    }
    if real:
        found["syrk"] = la.symmetric_product(wide[0], square[0], alpha=2.0, beta=3.0, symmetrize_output=True)
        found["update"] = la.cholesky_update(jnp.triu(dominant[0]), square[1, 0])
        vectors = jax.scipy.linalg.eigh_tridiagonal(square[0, 0], square[0, 1, 1:], key=jax.random.key(0))
        found["inverse iteration"] = vectors[0], abs(vectors[1])
    only_on_cpu = {
        "schur": lambda: schur(square),
        "hessenberg": lambda: la.hessenberg(square),
        "sparse": lambda: sparse.BCSR.fromdense(jnp.triu(tall[0]), nse=12) @ square[0],
    }
    return found | ({name: make() for name, make in only_on_cpu.items()} if platform == "cpu" else {})


@unittest.skipUnless(jax, "jax is not installed")
@unittest.skipUnless(any(map(ctypes.util.find_library, ("openblas", "lapack"))), "LAPACK is not installed")
class AgainstJax(CommandTest):
    def run_lowered(self, platform, arguments):
        traced = jax.jit(lambda *given: everything(platform, *given)).trace(*arguments)
        text = traced.lower(lowering_platforms=(platform,)).as_text("hlo", debug_info=True)
        self.write("m.hlo", text)
        for i, argument in enumerate(arguments):
            np.save(self.folder / f"{i}.npy", argument)
        self.reprise("run", "m.hlo", "0.npy", "1.npy", "--backend", "interp", "-o", "out.npz", "--force")
        with np.load(self.folder / "out.npz") as results:
            found = jax.tree.unflatten(jax.tree.structure(traced.out_info), list(results.values()))
        return found, set(re.findall(r'custom_call_target="(\w+)"', text))

    def check(self, dtype, tolerance):
        rng = np.random.default_rng(0)
        parts = [rng.normal(size=(2, 3, rows, 4)) for rows in (6, 4)]
        arguments = [(x + 1j * y if np.issubdtype(dtype, np.complexfloating) else x).astype(dtype) for x, y in parts]
        with jax.enable_x64(np.finfo(dtype).bits == 64):
            want = jax.jit(lambda *given: everything("cpu", *given))(*arguments)
            for platform, prefix in (("cpu", "lapack_"), ("cuda", "cu")):
                got, targets = self.run_lowered(platform, arguments)
                self.assertGreaterEqual(sum(target.startswith(prefix) for target in targets), 13)
                for name, results in got.items():
                    with self.subTest(platform=platform, function=name):
                        for ours, theirs in zip(jax.tree.leaves(results), jax.tree.leaves(want[name]), strict=True):
                            np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)

    def test_f32(self):
        self.check(np.float32, 1e-4)

    def test_f64(self):
        self.check(np.float64, 1e-11)

    def test_c64(self):
        self.check(np.complex64, 1e-4)

    def test_c128(self):
        self.check(np.complex128, 1e-11)


if __name__ == "__main__":
    unittest.main()
