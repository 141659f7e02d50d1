"""Maps of x' = tanh(W x + b) as a Python user would write them. Each is compiled before it is timed.

python_rivals.py STUDY.toml SIDE STEPS PRECISION    runs JAX on its default device, for the GPU bundle
"""

import math
import sys
import time
import tomllib
from collections.abc import Callable

import numpy as np

Run = Callable[[], tuple[float, float]]  # seconds, and a figure on which all must agree


def jax_rival(grid: np.ndarray, bias: np.ndarray, start: np.ndarray, transient: int, steps: int) -> Run:
    """Unrolled Gram-Schmidt up to 4 neurons, where it is far ahead of the library's QR."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    size = len(bias)

    def dot(a, b):
        return sum(p * q for p, q in zip(a, b))

    def unrolled(w):
        def step(t, carry):
            x, frame, total = carry
            x, logs = [jnp.tanh(dot(w[i], x) + bias[i]) for i in range(size)], []
            new: list[list] = []
            for column, before in zip(frame, total):
                v = [(1 - x[i] * x[i]) * dot(w[i], column) for i in range(size)]
                for q in new:
                    overlap = dot(q, v)
                    v = [a - overlap * b for a, b in zip(v, q)]
                norm = jnp.sqrt(dot(v, v) + 1e-36)
                new.append([a / norm for a in v])
                logs.append(before + jnp.where(t >= transient, jnp.log(norm), 0))
            return x, new, logs

        one = jnp.ones_like(w[0][0])
        first = (
            [one * s for s in start],
            [[one * (i == k) for i in range(size)] for k in range(size)],
            [one * 0] * size,
        )
        return jnp.stack(jax.lax.fori_loop(0, transient + steps, step, first)[2], 1)

    def library(w):
        def step(t, carry):
            x, q, total = carry
            x = jnp.tanh(w @ x + bias)
            q, r = jnp.linalg.qr((1 - x * x)[:, None] * w @ q)
            return x, q, total + jnp.where(t >= transient, jnp.log(jnp.abs(jnp.diag(r))), 0)

        first = start, jnp.eye(size, dtype=w.dtype), jnp.zeros(size, w.dtype)
        return jax.lax.fori_loop(0, transient + steps, step, first)[2]

    small = size <= 4
    data = (
        [[jnp.asarray(grid[:, i, j]) for j in range(size)] for i in range(size)]
        if small
        else jnp.asarray(grid)
    )
    compiled = jax.jit(unrolled if small else jax.vmap(library)).lower(data).compile()

    def run() -> tuple[float, float]:
        begin = time.perf_counter()
        sums = compiled(data).block_until_ready()
        return time.perf_counter() - begin, float(np.asarray(sums)[:, 0].mean() / steps)

    return run


def numba_rival(grid: np.ndarray, bias: np.ndarray, start: np.ndarray, transient: int, steps: int) -> Run:
    """A thread a network, with Gram-Schmidt in plain loops and the size as a constant."""
    import numba

    n = len(bias)

    def spectra(grid):
        sums = np.zeros((len(grid), n))
        for cell in numba.prange(len(grid)):
            w, x, u = grid[cell], start.copy(), start.copy()
            frame = np.eye(n).astype(grid.dtype)
            for t in range(transient + steps):
                for i in range(n):
                    u[i] = bias[i]
                    for j in range(n):
                        u[i] += w[i, j] * x[j]
                for i in range(n):
                    x[i] = math.tanh(u[i])
                for k in range(n):
                    for i in range(n):
                        u[i] = 0
                        for j in range(n):
                            u[i] += w[i, j] * frame[k, j]
                        u[i] *= 1 - x[i] * x[i]
                    for before in range(k):
                        overlap = 0.0
                        for i in range(n):
                            overlap += u[i] * frame[before, i]
                        for i in range(n):
                            u[i] -= overlap * frame[before, i]
                    square = 1e-36
                    for i in range(n):
                        square += u[i] * u[i]
                    for i in range(n):
                        frame[k, i] = u[i] / math.sqrt(square)
                    if t >= transient:
                        sums[cell, k] += 0.5 * math.log(square)
        return sums

    compiled = numba.njit(spectra, parallel=True, fastmath=True)
    compiled(grid[:1])

    def run() -> tuple[float, float]:
        begin = time.perf_counter()
        sums = compiled(grid)
        return time.perf_counter() - begin, float(sums[:, 0].mean() / steps)

    return run


def pynamicalsys_rival(
    grid: np.ndarray, bias: np.ndarray, start: np.ndarray, transient: int, steps: int
) -> Run:
    """It takes one network at a time, in double, on one thread. Its time is scaled up from an even sample."""
    import numba
    from pynamicalsys import DiscreteDynamicalSystem

    n, offsets = len(bias), bias.astype(np.float64)

    def mapping(x, weights):
        return np.tanh((weights.reshape(n, n) * x).sum(1) + offsets)

    step = numba.njit(mapping)

    def jacobian(x, weights, *_):
        return (1 - step(x, weights) ** 2).reshape(n, 1) * weights.reshape(n, n)

    system = DiscreteDynamicalSystem(
        mapping=step, jacobian=numba.njit(jacobian), system_dimension=n, number_of_parameters=n * n
    )
    sample = np.random.default_rng(0).permutation(grid)[:400].astype(np.float64)

    def largest(weights):
        return system.lyapunov(
            start.astype(np.float64), transient + steps, weights.ravel(), transient_time=transient
        )[0]

    largest(sample[0])

    def run() -> tuple[float, float]:
        begin = time.perf_counter()
        figure = float(np.mean([largest(weights) for weights in sample]))
        return (time.perf_counter() - begin) * len(grid) / len(sample), figure

    return run


def read_workload(path: str, side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weights of every cell, the biases and the start, of a study whose two axes are weights."""
    with open(path, "rb") as file:
        study = tomllib.load(file)
    network = study["network"]
    sides = np.meshgrid(
        *(np.linspace(axis["from"], axis["to"], side) for axis in study["axis"]), indexing="ij"
    )
    values = {axis["name"]: each.ravel() for axis, each in zip(study["axis"], sides, strict=True)}
    grid = np.array(
        [
            [np.broadcast_to(values.get(entry, entry), side * side) for entry in row]
            for row in network["weights"]
        ]
    )
    return grid.transpose(2, 0, 1), np.array(network["bias"]), np.array(network["start"])


def main(path: str, side: str, steps: str, precision: str) -> None:
    real = np.float64 if precision == "double" else np.float32
    grid, bias, start = (array.astype(real) for array in read_workload(path, int(side)))
    seconds, figure = jax_rival(grid, bias, start, 0, int(steps))()
    print(f"seconds {seconds}\nlargest {figure}")


if __name__ == "__main__":
    main(*sys.argv[1:])
