"""examples/paper.toml against figures that were computed for it independently."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, PAPER, contents, refusal, run, settings, sides, summary


def test_the_matching_unit_fires_about_half_the_time_at_the_papers_threshold():
    np.savetxt("p1.csv", [[-0.45, 0.5]] * 4000)
    np.savetxt("unit.csv", [[-0.45, 0.5]])
    run("store", PAPER, "unit.csv", "-o", "bank.h5", *settings("memory.tolerance=0.02"))
    assert 1400 < summary("recall", "bank.h5", "p1.csv", "-o", "r.h5")["recognised"] < 2600
    assert contents("r.h5")["best_error"].mean() == pytest.approx(0.020, abs=0.0007)


def test_capacity():
    found = summary("capacity", PAPER, *settings("memory.lattice=[20, 20]"))
    assert found["noise_floor"] == pytest.approx(0.023, abs=0.0007)
    assert 0.38 < found["empty_share"] < 0.5
    assert 420 <= found["geometric_capacity"] <= 450
    assert 170 <= found["measured_capacity"] <= 190
    assert (
        found["capacity_low"]
        <= found["measured_capacity"]
        == np.prod(found["lattice"])
        <= found["capacity_high"]
    )
    assert found["accuracy"] >= 0.99
    assert found["firing_capacity"] == pytest.approx(found["measured_capacity"], rel=0.2)
    assert (found["bank_units"], found["bank_accuracy"]) == (400, pytest.approx(0.96, abs=0.007))
    assert found["miss_rate"] == pytest.approx(1 - found["firing_share"], abs=0.02)
    assert found["weights"] == 7 * (found["measured_capacity"] + 1)


@pytest.mark.parametrize(
    ("key", "values", "rises", "falls"),
    [
        ("snr_db", [20, 30], "measured_capacity", "noise_floor"),
        ("presentation", [16, 64], "measured_capacity", None),
        ("tolerance", [0.001, 0.05], "false_alarm_rate", "miss_rate"),
        ("units", [30, 900], "false_alarm_rate", "bank_accuracy"),
        ("mismatch", [0, 0.02], "noise_floor", "measured_capacity"),
        ("bits", [4, 12], "measured_capacity", "noise_floor"),
    ],
)
def test_capacity_sweeps(key, values, rises, falls):
    axis = f"axis=[{{name = 'memory.{key}', values = {values}}}]"
    run("capacity", PAPER, "-o", "c.h5", *settings(axis, "memory.trials=2000"))
    found = contents("c.h5")
    assert found[f"memory.{key}"].tolist() == values
    assert found[rises][1] > found[rises][0]
    assert falls is None or found[falls][1] < found[falls][0]
    if key == "tolerance":
        assert np.isnan(found["geometric_capacity"][0])
        assert "miss_rate" in summary("plot", "c.h5", "-o", "c.png")["datasets"]


def test_the_geometric_estimate_is_missing_where_most_of_the_box_has_no_cluster():
    axis = "axis=[{name = 'memory.snr_db', values = [27, 30]}]"
    run("capacity", PAPER, "-o", "c.h5", *settings(axis, "memory.trials=1000"))
    found = contents("c.h5")
    assert found["empty_share"][1] < 0.5 < found["empty_share"][0] < 1
    assert np.isnan(found["geometric_capacity"]).tolist() == [True, False]


def test_capacity_is_no_less_than_any_lattice_that_is_recalled_on_a_flawed_chip():
    study = EXAMPLES / "capacity-2-inputs.toml"
    flaws = settings("memory.bits=6", "memory.mismatch=0.01", "memory.snr_db=20", "memory.chips=1")

    def accuracy(lattice):
        run("store", study, "-o", "bank.h5", "--force", *flaws, *settings(f"memory.lattice={lattice}"))
        prototypes = contents("bank.h5")["prototypes"]
        own = np.arange(48000) % len(prototypes)
        np.savetxt("p.csv", prototypes[own])
        run("recall", "bank.h5", "p.csv", "-o", "r.h5", "--force")
        return np.mean(contents("r.h5")["best_unit"] == own)

    assert accuracy([2, 2]) < 0.9 < 0.99 < accuracy([5, 6])
    found = summary("capacity", study, *flaws)
    assert 30 <= found["capacity_low"] <= found["measured_capacity"] <= found["capacity_high"]
    assert accuracy(found["lattice"]) > 0.988
    assert found["firing_capacity"] >= 12


def test_a_limit_on_the_bank_is_flagged():
    axis = "axis=[{name = 'memory.snr_db', values = [inf]}]"
    found = summary(
        "capacity",
        EXAMPLES / "paper-noise.toml",
        *settings(axis, "memory.max_units=100", "memory.trials=1000"),
    )
    assert (found["measured_capacity"], found["max_units_reached"]) == ([100], [1])


def test_the_storage_set_holds_the_papers_box_and_makes_a_study():
    run("map", PAPER, "-o", "m.h5", *sides(49, 49))
    command = ["storage-set", "m.h5", "-o", "set.h5", "--study", "boxed.toml"]
    found = summary(*command)
    assert summary(*command) == found
    stored = contents("set.h5")
    assert stored["storable"][:17, 16:33].mean() > 0.99
    assert found["set_volume"] > found["volume"] >= 0.9
    assert found["box_share"] > 0.97
    inside = [
        (low <= stored[name]) & (stored[name] <= high)
        for name, low, high in zip(found["inputs"], found["low"], found["high"], strict=True)
    ]
    assert stored["storable"][np.ix_(*inside)].all()
    assert tomllib.loads(Path("boxed.toml").read_text())["memory"]["low"] == found["low"]
    assert summary("store", "boxed.toml", "-o", "bank.h5", *settings("memory.lattice=3"))["units"] == 9
    assert "storable" in summary("plot", "set.h5", "-o", "set.png")["datasets"]

    assert summary("storage-set", "m.h5", "--min-share", 0.9)["volume"] >= found["volume"]
    for stricter in (["--frozen"], ["--chaos-margin", 0.2], ["--sync-margin", 0.3]):
        assert summary("storage-set", "m.h5", *stricter)["storable_cells"] < found["storable_cells"]
    empty = summary("storage-set", "m.h5", "--chaos-margin", 5, "--study", "none.toml", "-o", "empty.h5")
    assert (empty["volume"], "empty" in empty["note"], Path("none.toml").exists()) == (0, True, False)
    run("plot", "empty.h5", "-o", "empty.png")


def test_an_axis_that_is_not_an_input_must_be_pinned():
    axes = "{name='p0', from=-1, to=2, count=13}, "
    axes += "{name='g', values=[0.1, 1]}, {name='p1', from=2, to=-1, count=13}"
    run("map", PAPER, "-o", "three.h5", *settings("network.gain=g", f"axis=[{axes}]"))
    run("map", PAPER, "-o", "two.h5", *sides(13, 13))
    assert "--set parameters.g=" in refusal("storage-set", "three.h5")
    assert "nearest value is 1" in refusal("storage-set", "three.h5", *settings("parameters.g=0.9"))
    assert "not computed with that" in refusal("storage-set", "two.h5", *settings("network.bias=0"))
    assert summary("storage-set", "three.h5", *settings("parameters.g=1")) == summary("storage-set", "two.h5")
    assert summary("storage-set", "three.h5", *settings("parameters.g=0.1"))["storable_cells"] == 0
    run("storage-set", "three.h5", "-o", "set.h5", *settings("memory={inputs=['p0', 'g', 'p1']}"))
    run("plot", "set.h5", "-o", "set.png")
