"""Orbits, targets, starts, ensembles and Sobol points, through the program and into figures."""

import tomllib

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import EXAMPLES, PAPER, assert_same_bits, contents, refusal, run, settings, sides, summary

HENON = EXAMPLES / "henon.toml"
SHORT = settings("run.steps=400", "run.transient=200")
JOBS = {
    "target": ["map", PAPER, *sides(9, 7), *SHORT, *settings("run.target_error=0.01")],
    "starts": ["map", EXAMPLES / "coexistence.toml", *sides(9, 7), *SHORT],
    "basins": ["map", EXAMPLES / "basins.toml", *sides(19, 17), *SHORT],
    "ensemble": ["map", EXAMPLES / "ensemble.toml", *sides(3), *SHORT, *settings("ensemble.samples=9")],
    "sobol": ["map", EXAMPLES / "sobol.toml", *SHORT, *settings("run.sobol=64")],
    "receiver": ["map", EXAMPLES / "synchrony.toml", *sides(9, 7), *SHORT],
    "bifurcation": ["orbit", EXAMPLES / "logistic.toml", *sides(50)],
    "orbits of starts": ["orbit", EXAMPLES / "coexistence.toml", "--at", "w00=-11", *sides(9), *SHORT],
}
DRAWN = {
    "target": "steps",
    "starts": "attractor_count",
    "basins": "attractor",
    "ensemble": "chaotic_share",
    "sobol": "chaotic_share",
    "receiver": "predicted_sync_time",
    "bifurcation": "density",
    "orbits of starts": "density",
}


@pytest.mark.parametrize("name", JOBS)
def test_each_kind_of_map_merges_from_shards_to_the_bit_and_has_its_figure(name):
    run(*JOBS[name], "-o", "whole.h5", "--threads", 1)
    for part in range(3):
        run(*JOBS[name], "-o", f"part{part}.h5", "--shard", f"{part}/3")
    run("merge", "part0.h5", "part1.h5", "part2.h5", "-o", "merged.h5")
    assert_same_bits("whole.h5", "merged.h5")
    assert DRAWN[name] in summary("plot", "whole.h5", "-o", "figure.png")["datasets"]
    assert xr.open_dataset("whole.h5").status.notnull().all()


def test_each_runs_status_is_kept_with_any_datasets():
    run(*JOBS["starts"], "-o", "map.h5", "--datasets", "lyapunov")
    assert contents("map.h5")["run_status"].shape == (9, 7, 16)


def test_a_continuation_resumes_in_mid_line_to_the_bit():
    job = ["map", EXAMPLES / "pasemann.toml", *sides(5, 30), *SHORT, *settings("run.continuation=w00")]
    run(*job, "-o", "whole.h5")
    run(*job, "-o", "cut.h5")
    with h5py.File("cut.h5", "r+") as file:
        file["status"][1, 12:] = file["status"][3, :7] = 255
        file["lyapunov"][1, 12:] = file["lyapunov"][3, :7] = 0
    run(*job, "-o", "cut.h5")
    assert_same_bits("whole.h5", "cut.h5")
    assert "cannot be split" in refusal(*job, "-o", "part.h5", "--shard", "0/2")
    assert "mean_state" in summary("plot", "whole.h5", "-o", "both.png")["datasets"]


@pytest.mark.parametrize("command", ["map", "orbit"])
def test_the_hysteresis_example_is_drawn_in_both_directions(command):
    run(command, EXAMPLES / "hysteresis.toml", *sides(21), "-o", "loop.h5")
    run("plot", "loop.h5", "-o", "loop.csv")
    with open("loop.csv") as table:
        header = table.readline()
    assert "going up" in header
    assert "going down" in header


def test_the_orbit_and_spectrum_behind_a_pixel_are_the_maps():
    run("map", HENON, *sides(13, 15), "-o", "map.h5")
    cell = xr.open_dataset("map.h5").sel(a=1.21, b=0.29, method="nearest")
    assert summary("spectrum", "map.h5", "--at", "a=1.21,b=0.29")["lyapunov"] == list(cell.lyapunov.values)
    run("orbit", "map.h5", "--at", "a=1.21", "--at", "b=0.29", "-o", "orbit.h5")
    x, y = contents("orbit.h5")["state"].T
    assert len(x) == 4000
    np.testing.assert_allclose(x[1:], 1 - float(cell.a) * x[:-1] ** 2 + float(cell.b) * y[:-1], atol=1e-14)
    assert summary("plot", "orbit.h5", "-o", "orbit.png")["datasets"] == ["state"]


def test_orbit_keeps_a_sensible_number_of_states():
    run("orbit", EXAMPLES / "logistic.toml", *sides(3), "-o", "line.h5")
    run("orbit", EXAMPLES / "logistic.toml", "--at", "r=3.5", "-o", "one.h5")
    assert contents("line.h5")["state"].shape == (3, 1000, 1)
    assert contents("one.h5")["state"].shape == (10000, 1)
    assert "--at b=VALUE" in refusal("orbit", HENON, "-o", "all.h5")


def test_spectrum_keeps_and_draws_its_history():
    report = summary("spectrum", PAPER, "--window", 50, "-o", "spectrum.h5")
    data = xr.open_dataset("spectrum.h5")
    assert data.sizes["step"] == 80
    np.testing.assert_allclose(data.lyapunov_finite_time.mean("step")[:2], report["lyapunov"][:2], atol=1e-12)
    assert "conditional_finite_time" in summary("plot", "spectrum.h5", "-o", "spectrum.png")["datasets"]


def test_a_sample_is_written_out_as_a_study():
    run(*JOBS["ensemble"], "-o", "map.h5")
    run("study", "map.h5", "--at", "g=4,sample=5", "-o", "one.toml")
    assert summary("spectrum", "one.toml")["lyapunov"] == list(contents("map.h5")["lyapunov"][2, 5])


def test_an_ensemble_has_the_stated_spread_on_the_chosen_connections():
    def weights(*more):
        text = run("study", "wide.toml", "--at", "sample=1", *settings(*more)).stdout
        return np.array(tomllib.loads(text)["network"]["weights"])

    with open("wide.toml", "w") as study:
        study.write("network = {activation = 'tanh', size = 100, weights = 1}\nensemble.spread = 3")
    assert weights().mean() == pytest.approx(1, abs=0.01)
    assert weights().std() == pytest.approx(0.3, rel=0.03)
    assert not weights("network.weights=0", "ensemble.connections=wired").any()


def test_sobol_points_fill_every_stratum_once():
    run(*JOBS["sobol"], "-o", "map.h5")
    data = contents("map.h5")
    first, second = (data["w00"] + 30) / 30, (data["theta0"] + 6) / 20
    assert len({(int(8 * x), int(8 * y)) for x, y in zip(first, second, strict=True)}) == 64
    assert sorted((64 * data["theta1"] / 6).astype(int)) == list(range(64))


def test_a_storage_set_demands_that_every_start_passes():
    # Neuron 2 holds its sign and, when it is negative, takes the chaos out of neuron 0.
    with open("study.toml", "w") as study:
        study.write(
            "[network]\nactivation = ['tent', 'tanh', 'clip']\n"
            "weights = [['p', 0, 1], [1, 0.3, 0], [0, 0, 2]]\n"
            "bias = [-1, 0, 0]\nstart = [0.1, 0, 0.5]\ndrive = [0, 2]\n"
            "[[axis]]\nname = 'p'\nfrom = 0.8\nto = 0.95\ncount = 6\n"
        )
    for spread, storable in ((0.3, 6), (0.9, 0)):
        starts = settings("run.starts=24", f"run.start_spread={spread}")
        run("map", "study.toml", *starts, "-o", "map.h5", "--force")
        found = summary("storage-set", "map.h5", "--checks", 20, "-o", "set.h5", "--force")
        assert found["storable_cells"] == storable
        assert contents("map.h5")["positive_count"][:, 0].all()
    run("plot", "set.h5", "-o", "set.png")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("ensemble.spread=0.1", "one sample"),
        ("run.sobol=16", "run.sobol"),
        ("run.continuation=p1", "run.starts"),
    ],
)
def test_storage_set_says_why_it_cannot_read_a_map(setting, cause):
    run("map", PAPER, *sides(2, 2), *SHORT, *settings(setting), "-o", "map.h5")
    assert cause in refusal("storage-set", "map.h5")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--at", "a=7"], "runs from 0.8 to 2"),
        (["--at", "c=1"], "no dimension 'c'"),
        (["--at", "a"], "NAME=VALUE"),
        (["--at", "a=1,a=1.1"], "twice"),
        (["--at", "start=4", *settings("run.starts=4")], "from 0 to 3"),
        (settings("run.continuation=a"), "last axis"),
        (settings("run.continuation=b", "run.starts=2"), "cannot be combined"),
        (settings("run.max_steps=9000"), "run.target_error"),
        (settings("run.target_error=0.01", "run.steps=10"), "pilot"),
        (settings("receiver.noise_std=0.1"), "network.drive"),
        (settings("network.size=3"), "unknown key 'size'"),
        (["--window", 5], "-o SPECTRUM.h5"),
    ],
)
def test_bad_requests_name_their_cause(arguments, cause):
    assert cause in refusal("spectrum", HENON, *arguments)
