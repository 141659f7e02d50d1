"""Sets `learn` and `recall` beside Fuzzy ART and nearest-prototype clustering, for quality and time.

    scripts/benchmark learning

Each method sees the patterns once, in the same order, and then labels them all. Each gets the best of a range
of vigilances, by the adjusted Rand index (ARI) of those labels; on large data that is chosen on the first
2,000. weightscape's times are whole commands, files included, and its units hear the patterns through noise.
"""

import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from artlib import FuzzyART
from numpy.typing import NDArray
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin
from sklearn.preprocessing import minmax_scale

ROOT = Path(__file__).resolve().parents[2]
Floats = NDArray[np.float64]
Labeller = Callable[[], NDArray[np.int64]]
Method = Callable[[Floats, float], Labeller]  # learns at a vigilance, and returns what labels the patterns


def resonance(folder: Path, study: str, patterns: Floats, tolerance: float) -> Labeller:
    def command(*arguments: object) -> None:
        words = [
            ROOT / "build/bin/weightscape",
            *arguments,
            "--force",
            "--restart",
            "--quiet",
            "--device",
            "cpu",
        ]
        subprocess.run(list(map(str, words)), cwd=folder, check=True, stdout=subprocess.DEVNULL)

    def label() -> NDArray[np.int64]:
        command("recall", "bank.h5", "data.h5:x", "-o", "recall.h5")
        with h5py.File(folder / "recall.h5") as file:
            return np.asarray(file["best_unit"])

    with h5py.File(folder / "data.h5", "w") as file:
        file["x"] = patterns
    command(
        "learn",
        ROOT / study,
        "data.h5:x",
        "-o",
        "bank.h5",
        "--scale",
        "--set",
        f"memory.tolerance={tolerance}",
    )
    return label


def fuzzy_art(patterns: Floats, vigilance: float) -> Labeller:
    model = FuzzyART(rho=vigilance, alpha=1e-3, beta=1.0)
    coded = model.prepare_data(patterns)
    model.fit(coded)
    return lambda: np.asarray(model.predict(coded))


def nearest_prototype(patterns: Floats, radius: float) -> Labeller:
    """The same rule as `learn`, with Euclidean distance in the place of the error."""
    scaled = minmax_scale(patterns)
    centres, counts = scaled[:1].copy(), [0]
    for point in scaled:
        distances = np.linalg.norm(centres - point, axis=1)
        best = int(distances.argmin())
        if distances[best] <= radius:
            counts[best] += 1
            centres[best] += (point - centres[best]) / counts[best]
        else:
            centres, counts = np.vstack([centres, point]), [*counts, 1]
    return lambda: np.asarray(pairwise_distances_argmin(scaled, centres))


def report(name: str, method: Method, vigilances: Floats, patterns: Floats, truth: NDArray[np.int64]) -> None:
    best = max(vigilances, key=lambda v: adjusted_rand_score(truth[:2000], method(patterns[:2000], v)()))
    begin = time.perf_counter()
    label = method(patterns, best)
    learnt = time.perf_counter()
    labels = label()
    times = f"{learnt - begin:.3g} s | {time.perf_counter() - learnt:.3g} s"
    print(
        f"| {name} | {best:.3g} | {len(set(labels))} | {adjusted_rand_score(truth, labels):.3f} | {times} |",
        flush=True,
    )


def main() -> None:
    iris, species = load_iris(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(iris))
    centres = [(x, y) for x in range(4) for y in range(4)]
    blobs, origins = make_blobs(10**5, centers=centres, cluster_std=0.08, random_state=0)
    tasks = [
        ("Iris", "examples/capacity-best.toml", iris[order], species[order]),
        ("10^5 points in 16 blobs", "examples/capacity-2-inputs.toml", blobs, origins),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for title, study, patterns, truth in tasks:
            print(f"\n{title}\n")
            print("| method | vigilance | clusters | ARI | learn | recall |\n|---|---|---|---|---|---|")
            report(
                "weightscape",
                partial(resonance, Path(folder), study),
                np.geomspace(0.05, 0.9, 19),
                patterns,
                truth,
            )
            report("Fuzzy ART", fuzzy_art, np.linspace(0.05, 0.95, 19), patterns, truth)
            report("nearest prototype", nearest_prototype, np.geomspace(0.05, 0.9, 19), patterns, truth)


if __name__ == "__main__":
    main()
