"""Filters, recorded signals, chips and wide patterns, through the command."""

import importlib.util
import shutil
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from conftest import EXAMPLES, PAPER, PROGRAM, ROOT, contents, refusal, run, settings, summary

import weightscape as ws

FILTER = settings("memory.unit=filter", "memory.settle=0")
QUICK = settings("memory.trials=2000")


def script(name):
    spec = importlib.util.spec_from_file_location(name, ROOT / f"scripts/paper/{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def paper_signals(patterns):
    return script("independent_check").signals_for(ws.study_of(PAPER), patterns, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("name", "least", "trials"),
    [("filter-2-inputs", 25000, 2000), ("filter-best", 250000, 100), ("robust", 1000, 2000)],
)
def test_a_designed_example_holds_its_lattice_on_independent_signals(name, least, trials):
    path = EXAMPLES / f"{name}.toml"
    study = tomllib.loads(path.read_text())
    weights = study["network"]["weights"]
    assert (len(weights), study["memory"]["presentation"], study["memory"]["snr_db"]) == (3, 64, 30)
    assert sum(weight != 0 for row in weights for weight in row) <= 7
    assert min(study["memory"]["lattice"]) > 1
    found = script("independent_check").check(path, trials, 10, PROGRAM, Path())
    assert found["units"] == found["chaotic"] >= least
    # The lattice is the largest at 99%, so a sample falls either side: this is three standard errors.
    accuracies = found["accuracy_by_chip"]
    assert accuracies[len(accuracies) // 10] > 0.99 - 3 * (0.0099 / trials) ** 0.5


def test_recorded_signals_are_recalled_however_they_were_saved():
    run("store", PAPER, "-o", "bank.h5", *FILTER, *settings("memory.lattice=8", "memory.tolerance=auto"))
    own = [3, 40, 63]
    signals = paper_signals(contents("bank.h5")["prototypes"][own])
    np.savetxt("plain.txt", signals)
    pd.DataFrame(signals).add_prefix("s").assign(label=list("abc")).to_csv("headed.csv", sep=";", decimal=",")
    with h5py.File("data.h5", "w") as file:
        file["scope"] = signals
    for source in ("plain.txt", "headed.csv", "data.h5:scope"):
        found = summary("recall", "bank.h5", "--signals", source, "-o", "out.h5", "--force")
        assert found["winner"] == own
        assert "patterns" not in contents("out.h5")
    assert ws.recall("bank.h5", signals=signals).winner.values.tolist() == own
    run("plot", "out.h5", "-o", "out.csv")
    np.savetxt("short.txt", signals[:, 1:])
    assert "has 64 samples, but the bank needs 65" in refusal(
        "recall", "bank.h5", "--signals", "short.txt", "-o", "x.h5"
    )
    assert "either" in refusal("recall", "bank.h5", "plain.txt", "--signals", "plain.txt", "-o", "x.h5")


@pytest.mark.parametrize("unit", ["paper", "filter"])
def test_wide_patterns_are_stored_learnt_and_recalled(unit):
    rng = np.random.default_rng(1)
    centres = rng.permuted(np.tile(np.arange(4.0), (7, 1)), axis=1).T
    truth = np.tile(np.arange(4), 10)
    names = [f"f{k}" for k in range(7)]
    data = pd.DataFrame(centres[truth] + rng.normal(0, 0.02, (40, 7)), columns=names)
    data.to_csv("data.csv", index=False)
    data[names[::-1]].to_csv("reversed.csv", index=False)
    pd.DataFrame(centres, columns=names).assign(kind=list("abcd")).to_csv("centres.csv", index=False)
    kind = settings(f"memory.unit={unit}")
    assert "--scale" in refusal("store", PAPER, "data.csv", "-o", "bank.h5")
    run("store", PAPER, "centres.csv", "-o", "bank.h5", "--scale", *kind, *settings("memory.tolerance=auto"))
    run("recall", "bank.h5", "reversed.csv", "-o", "out.h5", "--trace")
    found = contents("out.h5")
    assert found["best_unit"].tolist() == truth.tolist()
    assert (found["winner"] == truth).mean() > 0.7
    assert found["trace"].shape == (40, 4, 4 * 64)
    assert (
        summary(
            "learn",
            PAPER,
            "data.csv",
            "-o",
            "learnt.h5",
            "--scale",
            *kind,
            *settings("memory.tolerance=0.06"),
        )["units"]
        == 4
    )
    learnt = contents("learnt.h5")
    assert learnt["assignment"].tolist() == truth.tolist()
    np.testing.assert_allclose(learnt["prototypes"], contents("bank.h5")["prototypes"], atol=0.08)


def test_a_sweep_of_units_prints_a_table():
    axes = "axis=[{name='memory.unit', values=['paper', 'filter']}, {name='memory.settle', values=[32, 6]}]"
    options = [*settings(axes, "memory.snr_db=24"), *settings("memory.trials=1000")]
    lines = run("capacity", PAPER, "-o", "c.h5", *options).stdout.splitlines()
    rows = [dict(zip(lines[0].split(), line.split(), strict=True)) for line in lines[1:5]]
    assert [row["memory.unit"] for row in rows] == ["paper", "paper", "filter", "filter"]
    capacities = contents("c.h5")["measured_capacity"]
    assert [int(row["measured_capacity"]) for row in rows] == capacities.ravel().tolist()
    assert (capacities[1] > capacities[0]).all()
    assert (capacities[:, 1] > capacities[:, 0]).all()
    assert len({len(line) for line in lines[:5]}) == 1
    assert ws.study_of(ws.load("c.h5").isel({"memory.unit": [1]}))["axis"][0]["values"] == ["filter"]


def test_the_capacity_at_a_yield_is_held_by_that_share_of_other_chips():
    chip = settings(
        "memory.relative_mismatch=0.015", "memory.settle=6", "memory.chips=20", "memory.yield=0.8"
    )
    found = summary("capacity", PAPER, "-o", "c.h5", *chip, *QUICK)
    curve = found["capacity_by_yield"]
    assert curve == sorted(curve, reverse=True)
    assert curve[0] > curve[15] == found["measured_capacity"] > 20
    assert found["measured_yield"] >= 0.8
    run("store", PAPER, "-o", "bank.h5", *chip, *settings(f"memory.lattice={found['lattice']}"))
    own = np.arange(4000) % found["measured_capacity"]
    patterns = contents("bank.h5")["prototypes"][own]
    accuracies = [
        (ws.recall("bank.h5", patterns, set={"run.seed": seed}).best_unit == own).mean()
        for seed in range(1, 41)
    ]
    assert np.mean(np.array(accuracies) >= 0.99) > 0.55


def test_look_alikes_beyond_the_neighbours_are_counted():
    """Both halves of this box give the same signals, so only one row along p0 can be told apart."""
    study = ws.study_of(
        PAPER, set={"memory.snr_db": 55, "memory.trials": 2000, "memory.high": [1, 1], "memory.low": [-1, 0]}
    )
    study["network"]["weights"][1][0] = "-abs(p0)"
    found = ws.capacity(study)
    assert found.lattice.values[0] == 1
    assert found.accuracy >= 0.99


def test_a_large_lattice_is_as_accurate_against_its_whole_bank_as_capacity_says():
    found = ws.capacity(PAPER, set={"memory.snr_db": 45, "memory.trials": 10000})
    assert found.measured_capacity > 2000
    assert found.whole_bank_trials == 10000
    assert abs(found.bank_accuracy - found.accuracy) < 0.004


def test_an_unfinished_capacity_of_one_chip_is_not_mixed_with_those_of_many():
    shutil.copy(ROOT / "tests/stored/v2/capacity.h5", "old.h5")
    with h5py.File("old.h5", "r+") as file:
        file.attrs["study"] = file.attrs["study"].replace("mismatch = 0\n", "mismatch = 0.01\n")
        file["status"][...] = 255
    assert "chips are counted in another way" in refusal("capacity", "old.h5", "-o", "old.h5")


def test_a_hopfield_memory_holds_about_what_theory_says():
    """0.14 N patterns are told apart (Amit et al. 1985), and N / 2 ln(100 N) are restored exactly."""
    capacity = script("hopfield_memory").capacity
    assert 0.1 < capacity(200, False) / 200 < 0.2
    assert capacity(200, True) == pytest.approx(200 / (2 * np.log(20000)), rel=0.5)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (["memory.settle=64"], "leaves none"),
        (["axis=[{name='memory.presentation', values=[64, 8]}]", "memory.settle=8"], "leaves none"),
        (["memory.unit=kalman"], "filter"),
        (["memory.yield=90"], "share of the chips"),
        (["memory.unit=filter", "network.coupling=0.5", "run.frozen_drive=[]"], "its own gain"),
    ],
)
def test_an_impossible_memory_is_refused(keys, cause):
    assert cause in refusal("capacity", PAPER, "-o", "c.h5", *settings(*keys))
    assert not list(Path().iterdir())
