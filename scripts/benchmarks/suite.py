"""Times weightscape on seeded inputs."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import gpu_code
import numpy as np

import weightscape as ws

HERE = Path(__file__).resolve().parent
PROGRAM = HERE.parents[1] / "build/bin/weightscape"
PRECISIONS = ("double", "single")
ACTIVATIONS = (
    "tanh",
    "tent",
    "logistic",
    "clip",
    "sin",
    "gauss",
    "relu",
    "abs",
    "identity",
    "square",
    "cube",
)
TRANSIENT, STEPS = 200, 2000

Rows = Iterator[Iterable[object]]


def best_seconds(action: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        Path("out.h5").unlink(missing_ok=True)
        begin = time.perf_counter()
        action()
        times.append(time.perf_counter() - begin)
    return min(times)


def shown(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


class Suite:
    def __init__(self, seed: int, device: str) -> None:
        self.seed, self.device = seed, device

    def command(self, *words: object, device: str = "") -> float:
        whole = [PROGRAM, *words, "--quiet", "--device", device or self.device]
        return best_seconds(
            lambda: subprocess.run(list(map(str, whole)), check=True, stdout=subprocess.DEVNULL)
        )

    def study(self, size: int, cells: int, precision: str = "double", **network: Any) -> dict[str, Any]:
        """Random weights, of which one is swept. They are small for activations that could diverge."""
        random = np.random.default_rng([self.seed, size])
        spread = 2.0 if network.get("activation", "tanh") in ACTIVATIONS[:6] else 0.25
        weights = random.normal(0, spread / size**0.5, (size, size)).tolist()
        centre, weights[0][-1] = weights[0][-1], "p"
        return {
            "network": {
                "activation": "tanh",
                "weights": weights,
                "bias": random.normal(0, spread / 4, size),
                **network,
            },
            "parameters": {"p": centre},
            "axis": [{"name": "p", "from": centre - 0.1, "to": centre + 0.1, "count": cells}],
            "run": {"transient": TRANSIENT, "steps": STEPS, "precision": precision},
        }

    def rate(self, size: int, precision: str, device: str = "", **network: Any) -> float:
        """Millions of steps a second, for the whole `map` command."""
        cells = 32 * max(1, round(1e5 / (size**3 + 15 * size + 20)))
        ws.save_study(self.study(size, cells, precision, **network), "study.toml", force=True)
        return (
            cells
            * (TRANSIENT + STEPS)
            / self.command("map", "study.toml", "-o", "out.h5", device=device)
            / 1e6
        )

    def race_speeds(self, *words: object, script: str = "race.py") -> dict[str, float]:
        seed = ["--seed", self.seed] if script == "race.py" else []
        command = [sys.executable, HERE / script, *words, *seed, "--program", PROGRAM]
        lines = subprocess.run(
            list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True
        ).stdout.splitlines()
        return {line[:28].strip(): float(line[28:].split()[0]) for line in lines if "M steps/s" in line}

    def race(self) -> Rows:
        """Against hand-vectorised C++: M steps/s, and the ratio to the rival."""
        yield "job", *PRECISIONS
        jobs = {
            f"map, {size} neurons": ["spectrum", "--size", str(size)]
            for size in (*range(2, 17), 20, 24, 28, 32)
        }
        for name, words in (jobs | {"recall": ["bank"], "recall by filters": ["filter"]}).items():
            yield name, *self.race_cells(*words)

    def race_cells(self, *words: object, script: str = "race.py") -> Iterator[str]:
        for precision in PRECISIONS:
            speeds = self.race_speeds(*words, "--precision", precision, script=script)
            ours = speeds.pop("weightscape")
            yield f"{ours:.4g}, {ours / max(speeds.values()):.2f}"

    def equations(self) -> Rows:
        """Maps from equations, against hand-vectorised C++: M steps/s, and the ratio to the rival."""
        yield "map", *PRECISIONS
        for study in sorted((HERE / "maps").glob("*.toml")):
            yield study.stem, *self.race_cells(study, script="race_equations.py")

    def flows(self) -> Rows:
        """Flows: M units of time a second, and the ratios to hand-vectorised C++ and to heyoka."""
        yield "flow", *PRECISIONS
        for study in sorted((HERE / "flows").glob("*.toml")):
            cells = []
            for precision in PRECISIONS:
                speeds = self.race_speeds(study, "--precision", precision, script="race_equations.py")
                ours, heyoka = speeds.pop("weightscape"), speeds.pop("heyoka")
                cells.append(f"{ours:.3g}, {ours / max(speeds.values()):.2f}, {ours / heyoka:.1f}")
            yield study.stem, *cells

    def python(self) -> Rows:
        """Against Python's tools at 3 neurons: M steps/s, and weightscape's ratio to each."""
        speeds = [
            self.race_speeds("spectrum", "--python", "--precision", precision) for precision in PRECISIONS
        ]
        yield "rival", *PRECISIONS
        for name in ("JAX", "Numba", "pynamicalsys"):
            yield name, *(f"{one[name]:.3g}, {one['weightscape'] / one[name]:.1f}" for one in speeds)

    def sizes(self) -> Rows:
        """M steps/s of tanh networks on each device, and the time that a conditional spectrum adds."""
        devices = [name.split()[0] for name in ws.devices()["passed_self_check"]]
        yield (
            "neurons",
            *(f"{device}, {precision}" for device in devices for precision in PRECISIONS),
            *(f"conditional, {one}" for one in PRECISIONS),
        )
        for size in (1, 2, 3, 4, 8, 16, 32, 64, 128):
            rates = [
                self.rate(size, precision, device)
                for device in devices
                if size <= 32 or "portable" not in device
                for precision in PRECISIONS
            ]
            added = [
                f"{alone / self.rate(size, precision, devices[0], drive=[0]) - 1:.0%}" if size > 1 else ""
                for alone, precision in zip(rates, PRECISIONS, strict=False)
            ]
            yield size, *(f"{rate:.3g}" for rate in rates), *[""] * (2 * len(devices) - len(rates)), *added

    def models(self) -> Rows:
        """Time relative to tanh in the rate form, as rate form / activity form."""
        cases = [(size, precision) for size in (3, 8, 24) for precision in PRECISIONS]
        yield "activation", *(f"{size}, {precision}" for size, precision in cases)
        plain = [self.rate(*case) for case in cases]
        variants: dict[str, dict[str, Any]] = {name: {"activation": name} for name in ACTIVATIONS}
        for name, network in (variants | {"tanh with A = 0.3": {"linear": 0.3}}).items():
            yield (
                name,
                *(
                    " / ".join(
                        f"{base / self.rate(*case, form=form, **network):.2f}"
                        for form in ("rate", "activity")
                    )
                    for base, case in zip(plain, cases, strict=True)
                ),
            )

    def shapes(self) -> Rows:
        """Many short cells, one long one, and banks either way round."""
        yield "job", "time", "rate"
        ws.save_study(self.study(3, 4_000_000), "study.toml", force=True)
        seconds = self.command(
            "map", "study.toml", "-o", "out.h5", "--set", "run.transient=0", "--set", "run.steps=10"
        )
        size = Path("out.h5").stat().st_size
        yield "4 million cells of 10 steps", shown(seconds), f"{size / seconds / 1e6:.0f} MB/s"
        seconds = best_seconds(lambda: write_and_sync(size))
        yield "writing and syncing as many bytes", shown(seconds), f"{size / seconds / 1e6:.0f} MB/s"
        for neurons, steps in ((3, 10**7), (16, 10**5), (128, 2000)):
            ws.save_study(self.study(neurons, 2), "study.toml", force=True)
            seconds = self.command("spectrum", "study.toml", "--set", f"run.steps={steps}")
            yield (
                f"one network of {neurons} neurons, {steps:,} steps",
                shown(seconds),
                f"{steps / seconds / 1e6:.3g} M steps/s",
            )
        random = np.random.default_rng(self.seed)
        for units, patterns in ((8, 10**6), (10**6, 8)):
            for name, count in (("bank", units), ("patterns", patterns)):
                ws.store(
                    ws.example("paper"), random.random((count, 2)) - [1, 0], output=f"{name}.h5", force=True
                )
            seconds = self.command("recall", "bank.h5", "patterns.h5:prototypes", "-o", "out.h5")
            yield (
                f"recall, {units:,} units and {patterns:,} patterns",
                shown(seconds),
                f"{64 * units * patterns / seconds / 1e6:.0f} M steps/s",
            )

    def jobs(self) -> Rows:
        """Every job, as a command with its file, and from Python in memory."""
        yield "job", "small: command", "Python", "large: command", "Python"
        rows: dict[str, list[str]] = {}
        for large in (False, True):
            for name, (call, settings, words) in self.cases(large).items():
                options = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
                output = [] if name == "spectrum" else ["-o", "out.h5"]
                command = self.command(*words, *options, *output)
                python = best_seconds(
                    partial(call, set=settings, device=self.device, progress=False), 3 if large else 10
                )
                rows.setdefault(name, []).extend([shown(command), shown(python)])
        yield from ((name, *times) for name, times in rows.items())

    def cases(self, large: bool) -> dict[str, tuple[Callable[..., object], dict[str, object], list[object]]]:
        paper, side, count = ws.example("paper"), 256 if large else 16, 50000 if large else 100
        grid: dict[str, object] = {"axis.0.count": side, "axis.1.count": side, "run.frozen_drive": []}
        patterns = np.random.default_rng(self.seed).random((count, 2)) - [1, 0]
        np.savetxt("patterns.csv", patterns, delimiter=",")
        found = ws.map(paper, set=grid, output="map.h5", force=True, progress=False).load()
        bank = ws.store(paper, set={"memory.lattice": side // 2}, output="bank.h5", force=True).load()
        coarse = grid | {"axis.0.count": side // 4}
        maps = {
            "map": grid,
            "map to a target": coarse | {"run.target_error": 0.003},
            "map with 4 starts": coarse | {"run.starts": 4},
            "ensemble": coarse | {"ensemble.samples": 4, "ensemble.spread": 0.1},
            "continuation": coarse | {"run.continuation": "p1"},
            "Sobol map": grid | {"run.sobol": side * side},
            "map with a receiver": coarse | {"receiver.noise_std": 0.001},
        }
        search: list[object] = ["--rounds", 1, "--activations", "tent"]
        return {
            "spectrum": (
                partial(ws.spectrum, paper),
                {"run.steps": 10**7 if large else 1000, "run.frozen_drive": []},
                ["spectrum", paper],
            ),
            **{name: (partial(ws.map, paper), settings, ["map", paper]) for name, settings in maps.items()},
            "orbit": (
                partial(ws.orbit, paper, at={"p1": 0.5}),
                {"axis.0.count": 8 * side},
                ["orbit", paper, "--at", "p1=0.5"],
            ),
            "storage-set": (partial(ws.storage_set, found), {}, ["storage-set", "map.h5"]),
            "store": (partial(ws.store, paper, patterns), {}, ["store", paper, "patterns.csv"]),
            "recall": (partial(ws.recall, bank, patterns), {}, ["recall", "bank.h5", "patterns.csv"]),
            "learn": (
                partial(ws.learn, paper, patterns),
                {"memory.tolerance": 0.08},
                ["learn", paper, "patterns.csv"],
            ),
            "capacity": (
                partial(ws.capacity, paper),
                {"memory.trials": 40000 if large else 200},
                ["capacity", paper],
            ),
            "design, one round": (
                partial(ws.design, paper, rounds=1, activations=["tent"]),
                {"memory.trials": 5000 if large else 200},
                ["design", paper, *search],
            ),
        }

    def target(self) -> Rows:
        """The paper's map to a target error, and for fixed lengths. The truth is 4 million steps."""

        def mapped(**run: object) -> tuple[Any, float]:
            settings = {
                "axis": [{"name": name, "from": -1, "to": 2, "count": 64} for name in ("p0", "p1")],
                "run": {"frozen_drive": [], **run},
            }
            begin = time.perf_counter()
            return ws.map(
                ws.study_of(ws.example("paper")) | {"axis": settings.pop("axis")},
                set=settings,
                device=self.device,
                progress=False,
            ), time.perf_counter() - begin

        truth = mapped(steps=4_000_000, transient=100_000)[0].lyapunov[..., 0]
        yield "run", "time", "worst error", "cells within two errors of the truth"
        for run in (
            {"target_error": 0.005, "max_steps": 4_000_000},
            {"steps": 100_000},
            {"steps": 1_000_000},
        ):
            found, seconds = mapped(**run)
            worst = max(found.lyapunov_error.max(), found.conditional_error.max())
            covered = (abs(found.lyapunov[..., 0] - truth) <= 2 * found.lyapunov_error[..., 0]) | (
                found.lyapunov[..., 0] == truth
            )
            yield (
                ", ".join(f"{key} = {value}" for key, value in run.items()),
                shown(seconds),
                f"{worst:.4f}",
                f"{covered.mean():.1%}",
            )

    def gpu(self) -> Rows:
        """What the compiler made of the kernels for sm_90. These are not timings."""
        return gpu_code.table(PROGRAM.parents[1])

    def batch(self) -> Rows:
        """The time and memory of batch jobs. It needs 8 GB of disk."""
        subprocess.run([HERE / "batch"], check=True)
        return iter(())

    def learning(self) -> Rows:
        """`learn` beside Fuzzy ART and nearest-prototype clustering."""
        subprocess.run([sys.executable, HERE / "compare_learning.py"], check=True)
        return iter(())


def write_and_sync(size: int) -> None:
    block = os.urandom(1 << 20)
    with open("out.h5", "wb") as file:
        for _ in range(size >> 20):
            file.write(block)
        os.fdatasync(file.fileno())


def main() -> None:
    parts = [
        "race",
        "equations",
        "flows",
        "python",
        "sizes",
        "models",
        "shapes",
        "jobs",
        "target",
        "gpu",
        "batch",
        "learning",
    ]
    listed = "\n".join(f"  {name:10}{getattr(Suite, name).__doc__}" for name in parts)
    parser = argparse.ArgumentParser(
        "scripts/benchmark",
        description=__doc__,
        epilog=f"parts:\n{listed}",
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu", help="for all but the races, which are on the CPU")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(unknown)}")
    suite = Suite(options.seed, options.device)
    (HERE.parents[1] / "out").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HERE.parents[1] / "out") as folder, chdir(folder):
        for name in options.parts or parts:
            print(f"\n{getattr(suite, name).__doc__}\n", flush=True)
            for number, row in enumerate(getattr(suite, name)()):
                cells = list(map(str, row))
                print(
                    "| " + " | ".join(cells) + " |" + ("\n" + "|---" * len(cells) + "|") * (number == 0),
                    flush=True,
                )


if __name__ == "__main__":
    main()
