"""The Cramer-Rao limit on the capacity of studies that `design` writes.

    .venv/bin/python scripts/paper/cramer_rao.py examples/paper.toml examples/capacity-*.toml

A Kalman filter along the true orbit gives the least covariance with which a receiver could know the
pattern from one noisy presentation, when it knows the network but not its start. The limit is the largest
lattice at which Gaussian errors of that size leave their own cell once in 100 times.
"""

import math
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
PRESENTATIONS = 4000
ACTIVATIONS: dict[str, Callable[[Floats], tuple[Any, Any]]] = {
    "tent": lambda u: (1 - 2 * np.minimum(abs(u), 1), -2 * np.sign(u) * (abs(u) < 1)),
    "clip": lambda u: (np.clip(u, -1, 1), abs(u) < 1),
    "sin": lambda u: (np.sin(u), np.cos(u)),
    "tanh": lambda u: (np.tanh(u), 1 / np.cosh(u) ** 2),
    "gauss": lambda u: (np.exp(-u * u), -2 * u * np.exp(-u * u)),
    "logistic": lambda u: (1 / (1 + np.exp(-u)), 1 / (2 + 2 * np.cosh(u))),
}


def least_errors(study: dict[str, Any]) -> Floats:
    """Standard deviations, as shares of the box, for each presentation and input."""
    network, memory = study["network"], study["memory"]
    entries, inputs = np.array(network["weights"], dtype=object), memory["inputs"]
    size, count, random = len(entries), len(inputs), np.random.default_rng(0)
    places = [tuple(np.argwhere(entries == name)[0]) for name in inputs]
    widths = np.subtract(memory["high"], memory["low"])
    weights = np.tile(
        [[0.0 if isinstance(w, str) else w for w in row] for row in entries], (PRESENTATIONS, 1, 1)
    )
    for place, low, width in zip(places, memory["low"], widths, strict=True):
        weights[:, *place] = low + width * random.random(PRESENTATIONS)

    x = random.uniform(-0.5, 0.5, (PRESENTATIONS, size))
    signal, jacobians = [x[:, 0]], []
    for _ in range(memory["presentation"]):
        u = np.einsum("pij,pj->pi", weights, x) + network["bias"]
        pairs = [
            ACTIVATIONS[name](u[:, i]) for i, name in enumerate(np.broadcast_to(network["activation"], size))
        ]
        values, slopes = np.array(pairs).transpose(1, 2, 0)
        jacobian = np.tile(np.eye(size + count), (PRESENTATIONS, 1, 1))
        jacobian[:, :size, :size] = slopes[:, :, None] * weights
        for k, (i, j) in enumerate(places):
            jacobian[:, i, size + k] = slopes[:, i] * x[:, j]
        x = values
        signal.append(x[:, 0])
        jacobians.append(jacobian)

    noise = (np.mean(np.square(signal), axis=0) * 10 ** (-memory["snr_db"] / 10))[:, None, None]
    # Potter's square-root form, since chaos makes the covariance too ill-conditioned to keep as it is.
    root = np.tile(np.diag([math.sqrt(1 / 12)] * size + list(widths)), (PRESENTATIONS, 1, 1))
    for jacobian in [np.eye(size + count)[None], *jacobians]:
        root = jacobian @ root
        seen = root[:, :1, :]
        variance = (seen**2).sum(axis=2, keepdims=True) + noise
        root = root - root @ seen.transpose(0, 2, 1) @ seen / (variance + np.sqrt(variance * noise))
    return np.asarray(np.linalg.norm(root[:, size:], axis=2) / widths)


def limit(errors: Floats) -> Floats:
    """The count along each input, with the misses shared evenly among them."""
    low, high = np.zeros(errors.shape[1]), np.full(errors.shape[1], 1e6)
    for _ in range(40):
        counts = (low + high) / 2
        misses = np.vectorize(math.erfc)(0.5 / counts / errors / math.sqrt(2)).mean(axis=0)
        low, high = np.where(misses < 0.01 / len(counts), (counts, high), (low, counts))
    return low


if __name__ == "__main__":
    for path in sys.argv[1:]:
        counts = limit(least_errors(tomllib.loads(Path(path).read_text())))
        print(f"{path}: {counts.prod():.3g} patterns ({' x '.join(f'{count:.0f}' for count in counts)})")
