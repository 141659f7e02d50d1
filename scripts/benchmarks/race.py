#!/usr/bin/env python3
"""Times weightscape on the CPU beside its rivals, on one seeded random workload, in one run.

    race.py spectrum --size 3 --precision double [--seed 7] [--python]
    race.py bank --precision single
    race.py filter

The product is timed as a whole process, files included; a rival's loop is timed alone. Each
figure is the best of three. The last line is the product's speed over the fastest rival's.
Needs g++, numpy and h5py, and for --python jax, numba and pynamicalsys.
"""

import argparse
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
from python_rivals import Run, jax_rival, numba_rival, pynamicalsys_rival

HERE = Path(__file__).resolve().parent
TRANSIENT, STEPS, SPAN = 200, 2000, 0.3
BRIEF = 250  # steps. So short a run is reported as it went, even if it ends on a cycle.
FLAGS = "-O3 -march=native -mprefer-vector-width=512 -ffast-math -fopenmp -std=c++23"
RIVALS = {"JAX": jax_rival, "Numba": numba_rival, "pynamicalsys": pynamicalsys_rival}


def braces(values: np.ndarray) -> str:
    return str(values.tolist()).translate(str.maketrans("[]", "{}"))


def baseline(source: str, folder: Path, precision: str, constants: str, stdin: str = "") -> dict[str, Run]:
    runs: dict[str, Run] = {}
    real = "double" if precision == "double" else "float"
    for lanes in (16, 64):
        program = folder / f"baseline{lanes}"
        (folder / "case.h").write_text(f"using Real = {real};\nconstexpr int LANES = {lanes};\n{constants}")
        subprocess.run(
            ["g++", *FLAGS.split(), "-I", folder, HERE / source, "-o", program, "-lmvec"], check=True
        )

        def run(program: Path = program) -> tuple[float, float]:
            done = subprocess.run([program], input=stdin, capture_output=True, text=True, check=True)
            seconds, figure = map(float, done.stdout.split())
            return seconds, figure

        runs[f"vectorised C++, {lanes} lanes"] = run
    return runs


def product(command: list, output: Path, figure: Callable[[h5py.File], float]) -> Run:
    def run() -> tuple[float, float]:
        output.unlink(missing_ok=True)
        begin = time.perf_counter()
        subprocess.run(
            [*command, "-o", output, "--device", "cpu", "--quiet"], check=True, stdout=subprocess.DEVNULL
        )
        seconds = time.perf_counter() - begin
        with h5py.File(output) as result:
            return seconds, float(figure(result))

    return run


def chaotic_network(size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, biases and a start, drawn again until the network is chaotic."""
    while True:
        weights = rng.normal(0, 3 / math.sqrt(size), (size, size)).round(3)
        bias, start = rng.normal(0, 0.5, size).round(3), rng.uniform(-0.5, 0.5, size).round(3)
        x, v, growth = start, rng.normal(size=size), 0.0
        for t in range(800):
            x = np.tanh(weights @ x + bias)
            v = (1 - x * x) * (weights @ v)
            growth += math.log(np.linalg.norm(v)) * (t >= 300)
            v /= np.linalg.norm(v)
            if growth < -10:
                break
        if growth / 500 > 0.1:
            return weights, bias, start


def map_study(
    weights: np.ndarray, bias: np.ndarray, start: np.ndarray, side: int, precision: str, steps: int = STEPS
) -> str:
    """A map over the weights in two corners of the matrix."""
    entries, axes = weights.tolist(), ""
    for name, (i, j) in (("p", (0, -1)), ("q", (-1, 0))):
        entries[i][j] = name
        axes += f"[[axis]]\nname = '{name}'\nfrom = {weights[i, j] - SPAN}\nto = {weights[i, j] + SPAN}\ncount = {side}\n"
    return (
        f"[network]\nactivation = 'tanh'\nweights = {entries}\nbias = {bias.tolist()}\nstart = {start.tolist()}\n"
        f"drive = []\n[run]\ntransient = {TRANSIENT}\nsteps = {steps}\nprecision = '{precision}'\n{axes}"
    )


def spectrum_race(
    options: argparse.Namespace, folder: Path, steps: int = STEPS
) -> tuple[float, dict[str, Run], float]:
    size = options.size
    side = 8 * max(2, round(150 / size**1.25))  # a second or two for the C++ rival
    weights, bias, start = chaotic_network(size, np.random.default_rng(options.seed))
    grid = np.tile(weights, (side, side, 1, 1))
    grid[:, :, 0, -1] += np.linspace(-SPAN, SPAN, side)[:, None]
    grid[:, :, -1, 0] += np.linspace(-SPAN, SPAN, side)
    study = folder / "study.toml"
    study.write_text(map_study(weights, bias, start, side, options.precision, steps))
    constants = (
        f"constexpr int N = {size}, SIDE = {side}, TRANSIENT = {TRANSIENT}, STEPS = {steps};\n"
        f"constexpr Real SPAN = {SPAN};\n"
        f"Real WEIGHTS[N][N] = {braces(weights)}, BIAS[N] = {braces(bias)}, START[N] = {braces(start)};\n"
    )
    runs = baseline("spectrum_baseline.cpp", folder, options.precision, constants)
    real = np.float64 if options.precision == "double" else np.float32
    for name, rival in RIVALS.items() if options.python else ():
        runs[name] = rival(
            grid.reshape(-1, size, size).astype(real), bias.astype(real), start.astype(real), TRANSIENT, steps
        )
    command = [options.program, "map", study]
    runs["weightscape"] = product(command, folder / "map.h5", lambda f: f["lyapunov"][..., 0].mean())
    return side * side * (TRANSIENT + steps), runs, 0.01


def store(options: argparse.Namespace, prototypes: Path, settings: list[str]) -> None:
    """Into bank.h5 beside them, with the structure of examples/paper.toml."""
    study = HERE.parents[1] / "examples" / "paper.toml"
    words = [word for one in (*settings, f"run.precision={options.precision}") for word in ("--set", one)]
    subprocess.run(
        [options.program, "store", study, prototypes, "-o", prototypes.with_name("bank.h5"), *words],
        check=True,
    )


def bank_race(options: argparse.Namespace, folder: Path) -> tuple[float, dict[str, Run], float]:
    units, patterns = 65536, 2048
    rng = np.random.default_rng(options.seed)
    prototypes = (rng.random((units, 2)) - [1, 0]).round(6)
    presented = prototypes[rng.integers(units, size=patterns)]
    for name, rows in (("prototypes", prototypes), ("patterns", presented)):
        np.savetxt(folder / f"{name}.csv", rows, "%.6f", ",", header="p0,p1", comments="")
    stdin = "\n".join(f"{a} {b}" for a, b in np.vstack([prototypes, presented]))
    constants = f"constexpr int UNITS = {units}, PATTERNS = {patterns};\n"
    runs = baseline("bank_baseline.cpp", folder, options.precision, constants, stdin)
    store(options, folder / "prototypes.csv", ["memory.snr_db=inf", "network.start=[0.1, 0.2, 0.3]"])
    command = [options.program, "recall", folder / "bank.h5", folder / "patterns.csv"]
    runs["weightscape"] = product(command, folder / "recall.h5", lambda f: f["best_unit"][:].mean())
    return units * patterns * 64, runs, 1.0


def filter_race(options: argparse.Namespace, folder: Path) -> tuple[float, dict[str, Run], float]:
    """Both hear the same noisy signals. The check is the mean of the best units' prototypes."""
    units, patterns, noise = 16384, 512, 0.015
    rng = np.random.default_rng(options.seed)
    prototypes = (rng.random((units, 2)) - [1, 0]).round(6)
    weights = np.tile([[0, 0.19, -0.99], [0, 0.12, 0], [-0.33, -0.16, 0]], (patterns, 1, 1))
    weights[:, 1, ::2] = prototypes[rng.integers(units, size=patterns)]
    x, signals = rng.uniform(-0.5, 0.5, (patterns, 3)), rng.normal(0, noise, (patterns, 65))
    for sample in signals.T:
        sample += x[:, 0]
        x = 1 - 2 * np.minimum(1, np.abs(np.einsum("pij,pj->pi", weights, x) + np.array([0.30, 0.42, 0.03])))
    for name, rows in (("prototypes", prototypes), ("signals", signals)):
        np.savetxt(folder / f"{name}.txt", rows, "%.6f")
    stdin = (folder / "prototypes.txt").read_text() + (folder / "signals.txt").read_text()
    constants = f"constexpr int UNITS = {units}, PATTERNS = {patterns};\nconstexpr Real NOISE = {noise};\n"
    runs = baseline("filter_baseline.cpp", folder, options.precision, constants, stdin)
    keys = ["unit=filter", "settle=0", "snr_db=inf", f"noise_std={noise}"]
    store(options, folder / "prototypes.txt", [f"memory.{key}" for key in keys])
    command = [options.program, "recall", folder / "bank.h5", "--signals", folder / "signals.txt"]
    runs["weightscape"] = product(
        command, folder / "recall.h5", lambda f: prototypes[f["best_unit"][:]].sum(1).mean()
    )
    return units * patterns * 64, runs, 1e-4


def agree_briefly(options: argparse.Namespace, folder: Path) -> bool:
    """Where chaos dies during a run, weightscape gives the cycle's exponent and a rival the mean of both."""
    with h5py.File(folder / "map.h5") as timed:
        if not (timed["period"][:] > 0).any():
            return False
    _, runs, tolerance = spectrum_race(options, folder, BRIEF)
    figures = [run()[1] for run in runs.values()]
    print(f"over {BRIEF} steps, the checks lie between {min(figures):.4f} and {max(figures):.4f}")
    return max(figures) - min(figures) <= tolerance


def report(
    runs: dict[str, Run], steps: float, tolerance: float, agree: Callable[[], bool] = lambda: False
) -> None:
    rounds = [{name: run() for name, run in runs.items()} for _ in range(3)]
    best = {name: min(one[name] for one in rounds) for name in runs}
    for name, (seconds, figure) in best.items():
        print(f"{name:28}{steps / seconds / 1e6:12.2f} M steps/s   check {figure:.4f}")
    ours, rival = best.pop("weightscape"), min(best.values())
    expected = next(figure for _, figure in sorted(best.values()) if not math.isnan(figure))
    if not (abs(ours[1] - expected) <= tolerance or agree()):
        sys.exit("the results disagree")
    print(f"ratio {rival[0] / ours[0]:.2f}")


def main() -> None:
    races: dict[str, Callable[[argparse.Namespace, Path], tuple[float, dict[str, Run], float]]] = {
        "spectrum": spectrum_race,
        "bank": bank_race,
        "filter": filter_race,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=list(races))
    parser.add_argument("--size", type=int, default=3, help="neurons, 2 or more")
    parser.add_argument("--precision", choices=["double", "single"], default="double")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--python", action="store_true", help="with the Python rivals")
    parser.add_argument("--program", type=Path, default=Path("build/bin/weightscape"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        steps, runs, tolerance = races[options.job](options, Path(folder))
        report(
            runs, steps, tolerance, lambda: options.job == "spectrum" and agree_briefly(options, Path(folder))
        )


if __name__ == "__main__":
    main()
