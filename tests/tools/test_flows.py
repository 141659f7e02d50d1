"""Flows and coupling, through the commands."""

import math
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import tomli_w
from conftest import EXAMPLES, ROOT, assert_same_bits, contents, refusal, run, settings, sides, summary
from scipy.integrate import solve_ivp

LORENZ, HOPFIELD, CHUA = (EXAMPLES / f"{name}.toml" for name in ("lorenz", "hopfield", "chua"))
BRIEF = settings("run.transient=20", "run.duration=60")
ACTIVATIONS = {
    "tanh": (np.tanh, lambda u: 1 - np.tanh(u) ** 2),
    "sin": (np.sin, np.cos),
    "logistic": (lambda u: 1 / (1 + np.exp(-u)), lambda u: 0.25 / np.cosh(u / 2) ** 2),
    "clip": (lambda u: np.clip(u, -1, 1), lambda u: 1.0 * (abs(u) < 1)),
}


def write(equations, start, **tables):
    network = {"time": "continuous", "equations": equations, "start": start}
    Path("flow.toml").write_text(tomli_w.dumps({"network": network, **tables}))
    return "flow.toml"


def first_frame(size):
    """As in kernels/general_position.hpp, since a short run remembers its first tangent vectors."""

    def entry(i, j):
        h = (i * 256 + j + 1) * 0x9E3779B9 % 2**32
        h = (h ^ h >> 16) * 0x85EBCA6B % 2**32
        h = (h ^ h >> 13) * 0xC2B2AE35 % 2**32
        h ^= h >> 16
        return (0.25 + 0.75 * (h >> 8) / 2**24) * (1 if h & 1 else -1)

    return np.linalg.qr([[entry(i, j) for j in range(size)] for i in range(size)])[0]


def by_scipy(field, jacobian, start, size, duration):
    """DOP853 on the variational equations, with a QR decomposition after each half unit of time."""

    def both(_, y):
        x = y[: len(start)]
        return np.r_[field(x), (jacobian(x) @ y[len(start) :].reshape(size, size)).ravel()]

    x, frame, growth = start, first_frame(size), np.zeros(size)
    for _ in range(2 * duration):
        y = solve_ivp(both, (0, 0.5), np.r_[x, frame.ravel()], "DOP853", rtol=1e-9, atol=1e-11).y[:, -1]
        x, (frame, triangle) = y[: len(start)], np.linalg.qr(y[len(start) :].reshape(size, size))
        growth += np.log(abs(np.diag(triangle)))
    return np.sort(growth / duration)[::-1]


@pytest.mark.parametrize("seed", range(24))
def test_a_random_flow_agrees_with_scipy(seed):
    random = np.random.default_rng(seed)
    size, name, activity = 2 + seed % 5, list(ACTIVATIONS)[seed % 4], random.random() < 0.5
    rows, columns = np.indices((size, size))
    wired = [rows >= 0, random.random((size, size)) < 0.5, rows // 2 == columns // 2, rows >= columns]
    weights = random.normal(0, 2.5 / size**0.5, (size, size)) * wired[seed // 4 % 4]
    bias, start, slowness = (
        random.normal(0, 0.5, size),
        random.normal(0, 0.5, size),
        random.uniform(0.5, 2, size),
    )
    coupling = random.uniform(0, 3) if seed % 3 == 0 else None
    network = {
        "time": "continuous",
        "form": "activity" if activity else "rate",
        "activation": name,
        "linear": -1,
        "drive": [0],
    } | {
        key: np.asarray(value).tolist()
        for key, value in dict(
            weights=weights, bias=bias, start=start, time_constant=slowness, coupling=coupling
        ).items()
        if value is not None
    }
    Path("flow.toml").write_text(tomli_w.dumps({"network": network, "run": {"transient": 0, "duration": 12}}))
    found = summary("spectrum", "flow.toml")
    value, slope = ACTIVATIONS[name]

    def field(x):
        return ((weights @ value(x) + bias if activity else value(weights @ x + bias)) - x) / slowness

    def jacobian(x):
        through = weights * slope(x) if activity else slope(weights @ x + bias)[:, None] * weights
        return (through - np.eye(size)) / slowness[:, None]

    def conditional(x):
        return jacobian(x)[1:, 1:] if coupling is None else jacobian(x) - np.diag(np.eye(size)[0] * coupling)

    for key, matrix in (("lyapunov", jacobian), ("conditional", conditional)):
        expected = by_scipy(field, matrix, start, len(matrix(start)), 12)
        np.testing.assert_allclose(found[key], expected, rtol=0, atol=3e-4 * abs(expected).max())


@pytest.mark.parametrize("name", ["hopfield", "cellular", "chua", "lorenz", "chua-memory"])
def test_an_example_is_chaotic_and_draws_its_figure(name):
    study = EXAMPLES / f"{name}.toml"
    assert summary("spectrum", study)["regime"] == "chaotic"
    is_plane = study.read_text().count("[[axis]]") == 2
    job = (
        ["map", study, *sides(12, 12)]
        if is_plane
        else ["orbit", study, *sides(40), "--set", "run.duration=150"]
    )
    counts = summary(*job, "-o", "result.h5")
    assert 0 < counts["chaotic"] < counts["ok"]
    drawn = summary("plot", "result.h5", "-o", "figure.png")["datasets"]
    assert ("period" if is_plane else "density") in drawn
    assert Path("figure.png").stat().st_size > 10000
    assert (ROOT / "docs/figures" / f"{name}.png").exists()


def test_the_manuals_flow_has_its_published_exponent():
    Path("duffing.toml").write_text(
        re.search(r"```toml\n(.*?)```", (ROOT / "docs/flows.md").read_text(), re.S)[1]
    )
    found = summary("spectrum", "duffing.toml")
    assert found["lyapunov"][0] == pytest.approx(0.1572, abs=3 * found["lyapunov_error"][0])


def test_the_coupling_examples_synchronise_where_theory_says():
    run("map", EXAMPLES / "master-stability.toml", *sides(61), "-o", "flow.h5")
    found = contents("flow.h5")
    stable = found["c"][found["conditional"][:, 0] < 0]
    assert (stable.min(), stable.max()) == pytest.approx((0.2, 4.4), abs=0.15)

    run("map", EXAMPLES / "mutual-coupling.toml", "-o", "maps.h5")
    found = contents("maps.h5")
    transverse = found["conditional"][:, 0]
    np.testing.assert_allclose(
        transverse, found["lyapunov"][:, 0] + np.log(abs(1 - 2 * found["e"])), atol=1e-9
    )
    x, y = np.full(200, 0.3), np.full(200, 0.31)
    for _ in range(3000):
        x, y = (3.9 * u * (1 - u) for u in (x + found["e"] * (y - x), y + found["e"] * (x - y)))
    assert (abs(x - y)[transverse < -0.05] < 1e-9).all()
    assert np.median(abs(x - y)[transverse > 0.05]) > 1e-3
    for name in ("flow", "maps"):
        assert summary("plot", f"{name}.h5", "--dataset", "conditional", "-o", f"{name}.png")["datasets"]


def test_chuas_circuit_stores_and_recalls_patterns():
    study = EXAMPLES / "chua-memory.toml"
    run("map", study, *sides(14, 14), "-o", "map.h5")
    assert summary("storage-set", "map.h5", "--checks", 32)["storable_cells"] > 60
    run("store", study, "--set", "memory.lattice=3", "-o", "bank.h5")
    run("recall", "bank.h5", "bank.h5:prototypes", "-o", "recall.h5")
    assert contents("recall.h5")["winner"].tolist() == list(range(9))
    brief = settings("memory.trials=300", "memory.max_units=9", "memory.tolerance=0.02")
    assert summary("capacity", study, *brief)["measured_capacity"] > 1


def test_shards_threads_and_a_resumed_run_give_the_same_bits():
    job = ["map", HOPFIELD, *sides(13, 11), *BRIEF, "--set", "network.drive=0"]
    run(*job, "-o", "whole.h5", "--threads", 1)
    for shard in range(3):
        run(*job, "-o", f"{shard}.h5", "--shard", f"{shard}/3")
    run("merge", "0.h5", "1.h5", "2.h5", "-o", "merged.h5")
    assert_same_bits("merged.h5", "whole.h5")
    with h5py.File("merged.h5", "r+") as file:
        file["status"][3:7, ::2] = 255
        file["lyapunov"][3:7, ::2] = 7
    run("map", "whole.h5", "-o", "merged.h5")
    assert_same_bits("merged.h5", "whole.h5")


def test_a_plane_of_stiff_diverging_and_sound_cells_counts_and_draws_each():
    axes = [{"name": "k", "values": [1, 1e8, 10]}, {"name": "g", "values": [0, 1]}]
    counts = summary("map", write("x' = -k*(x - y); y' = g*y^2 - y", [2, 2], axis=axes), "-o", "map.h5")
    assert (counts["ok"], counts["stiff"], counts["diverged"]) == (2, 2, 2)
    assert "run.step_budget" in counts["note"]
    assert contents("map.h5")["status"].tolist() == [[0, 1], [4, 4], [0, 1]]
    run("plot", "map.h5", "-o", "map.svg")
    assert "stiff" in Path("map.svg").read_text()


def test_a_target_error_is_met_in_units_of_time():
    found = summary("spectrum", LORENZ, *BRIEF, "--set", "run.target_error=0.006")
    assert found["converged"] == 1
    assert 600 < found["duration"] <= 6000
    assert found["lyapunov"][0] == pytest.approx(0.9056, abs=0.018)


def test_basins_and_continuation_tell_the_wells_apart():
    wells = "x' = y; y' = h + x - x^3 - y"
    axes = [{"name": "a", "from": -1.4, "to": 1.4, "count": 8}]
    run("map", write(wells, ["a", 0], parameters={"h": 0}, axis=axes), *BRIEF, "-o", "basins.h5")
    found = contents("basins.h5")
    assert found["attractor"].tolist() == [0] * 4 + [1] * 4
    np.testing.assert_allclose(found["attractor_mean_state"], [[-1, 0], [1, 0]], atol=1e-5)

    axes = [{"name": "h", "from": -0.6, "to": 0.6, "count": 13}]
    run("map", write(wells, [0.1, 0], axis=axes, run={"continuation": "h"}), *BRIEF, "-o", "loop.h5")
    found = contents("loop.h5")
    up, down = found["mean_state"][:, :, 0].T
    assert (down - up > 1).tolist() == (abs(found["h"]) < 2 / math.sqrt(27)).tolist()


def test_an_orbit_has_its_times_and_the_peaks_between_its_samples():
    run("orbit", LORENZ, *settings("parameters.r=28", "run.duration=30"), "-o", "orbit.h5")
    found = contents("orbit.h5")
    np.testing.assert_allclose(found["time"], 50 + 0.01 * np.arange(3000))
    z, peaks = found["state"][:, 2], found["peaks"]
    sampled = z[1:-1][(z[1:-1] > z[:-2]) & (z[1:-1] > z[2:])]
    excess = peaks[np.isfinite(peaks)] - sampled
    assert len(excess) > 30
    assert ((excess > -1e-4) & (excess < 0.06)).all()
    run("plot", "orbit.h5", "-o", "orbit.png")


def test_a_history_runs_along_time_and_ends_at_the_exponents():
    run("spectrum", CHUA, *BRIEF, "--window", 10, "-o", "history.h5")
    found = contents("history.h5")
    np.testing.assert_allclose(found["time"], 2 * np.arange(1, 31))
    np.testing.assert_allclose(found["lyapunov_history"][-1], found["lyapunov_finite_time"].mean(axis=0))
    np.testing.assert_allclose(
        found["lyapunov_history"][-1], found["lyapunov"], atol=4 * found["lyapunov_error"].max()
    )
    run("plot", "history.h5", "-o", "history.png")


def test_an_ensemble_of_flows_draws_the_weights_that_its_studies_have():
    ensemble = settings("ensemble.spread=0.5", "ensemble.samples=3", "parameters.p=1.9", "parameters.q=-4.75")
    short = settings("run.transient=0", "run.duration=10")
    run("map", HOPFIELD, *ensemble, *short, "-o", "all.h5")
    one = summary("spectrum", "all.h5", "--at", "sample=2")
    np.testing.assert_allclose(one["lyapunov"], contents("all.h5")["lyapunov"][2], atol=1e-6)


@pytest.mark.parametrize(
    ("study", "setting", "remedy"),
    [
        (LORENZ, "run.steps=100", "run.duration"),
        (LORENZ, "run.duration=0", "above 0"),
        (LORENZ, "run.observe=w", "no variable 'w'"),
        (LORENZ, "network.coupling=[1, 2]", "network.drive lists 1"),
        (LORENZ, "run.sample=1e-300", "raise run.sample"),
        (HOPFIELD, "network.coupling=1", "Set network.drive"),
        (HOPFIELD, "network.time_constant=-1", "above 0"),
        (HOPFIELD, "network.activation=sign(u)", "steep tanh"),
        (EXAMPLES / "paper.toml", "run.duration=5", '"continuous"'),
        (EXAMPLES / "paper.toml", "network.time_constant=2", '"continuous"'),
        (EXAMPLES / "paper.toml", "network.coupling=0.5", "replaces the drive"),
    ],
)
def test_a_mistake_is_refused_with_its_remedy(study, setting, remedy):
    assert remedy in refusal("spectrum", study, "--set", setting)


def test_design_refuses_a_flow():
    assert "not flows" in refusal("design", EXAMPLES / "chua-memory.toml", "-o", "found.toml")
