"""Tests a designed study's lattice on signals that weightscape did not make.

    .venv/bin/python scripts/paper/independent_check.py examples/filter-best.toml [--trials 4000]

NumPy iterates the transmitter and adds the noise. `recall --signals` presents that to the whole bank, once
for each chip. A `map` of all the prototypes then tells whether each is chaotic.
"""

import argparse
import json
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import h5py
import numpy as np


def weights_for(study: dict[str, Any], patterns: np.ndarray) -> np.ndarray:
    """Of the transmitter, whose fixed weights a converter rounds."""
    memory, entries = study["memory"], study["network"]["weights"]
    fixed = np.array([[0.0 if isinstance(entry, str) else entry for entry in row] for row in entries])
    if memory["bits"]:
        step = np.abs([*fixed.flat, *memory["low"], *memory["high"]]).max() / (2 ** (memory["bits"] - 1) - 1)
        fixed = step * np.round(fixed / step)
    carries = np.array([[[entry == name for entry in row] for row in entries] for name in memory["inputs"]])
    return np.asarray(fixed + np.einsum("pk,kij->pij", patterns, carries))


def signals_for(study: dict[str, Any], patterns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    network, memory = study["network"], study["memory"]
    if (network["activation"], network["drive"]) != ("tent", [0]):
        raise SystemExit("this script knows only tent networks whose neuron 0 transmits")
    weights = weights_for(study, patterns)
    x = rng.uniform(-0.5, 0.5, weights.shape[:2])
    samples = []
    for _ in range(memory["presentation"] + 1):
        samples.append(x[:, 0])
        x = 1 - 2 * np.minimum(1, np.abs(np.einsum("pij,pj->pi", weights, x) + network["bias"]))
    clean = np.transpose(samples)
    noise = np.sqrt((clean**2).mean(axis=1, keepdims=True) * 10 ** (-memory["snr_db"] / 10))
    return np.asarray(clean + noise * rng.standard_normal(clean.shape))


def check(path: Path, trials: int, chips: int, program: Path, folder: Path) -> dict[str, Any]:
    def run(*words: object, output: str) -> Any:
        command: list[str | Path] = [
            program,
            *map(str, words),
            "-o",
            folder / output,
            "--force",
            "--restart",
            "--quiet",
            "--json",
        ]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    study = tomllib.loads(path.read_text())
    run("store", path, "--set", "memory.tolerance=0", output="bank.h5")
    with h5py.File(folder / "bank.h5") as bank:
        prototypes = bank["prototypes"][()]
    rng, accuracies = np.random.default_rng(1995), []
    for chip in range(
        chips if study["memory"].get("relative_mismatch") or study["memory"]["mismatch"] else 1
    ):
        own = rng.integers(len(prototypes), size=trials)
        np.savetxt(folder / "signals.csv", signals_for(study, prototypes[own], rng))
        seed = f"run.seed={1000 + chip}"
        run(
            "recall",
            folder / "bank.h5",
            "--signals",
            folder / "signals.csv",
            "--set",
            seed,
            output="recall.h5",
        )
        with h5py.File(folder / "recall.h5") as recall:
            accuracies.append(float((recall["best_unit"][()] == own).mean()))
    axes = ", ".join(
        f"{{name = '{name}', values = {np.unique(values).tolist()}}}"
        for name, values in zip(study["memory"]["inputs"], prototypes.T, strict=True)
    )
    quick = [
        "--set",
        "run.exponents=1",
        "--set",
        "run.steps=20000",
        "--set",
        "run.frozen_drive=[]",
        "--datasets",
        "regime",
    ]
    regimes = run("map", path, "--set", f"axis=[{axes}]", *quick, output="map.h5")
    return {"units": len(prototypes), "chaotic": regimes["chaotic"], "accuracy_by_chip": sorted(accuracies)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("study", type=Path)
    parser.add_argument("--trials", type=int, default=4000, help="for each chip")
    parser.add_argument("--chips", type=int, default=32, help="if the study has a mismatch")
    parser.add_argument("--program", type=Path, default=Path("build/bin/weightscape"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(check(options.study, options.trials, options.chips, options.program, Path(folder))))


if __name__ == "__main__":
    main()
