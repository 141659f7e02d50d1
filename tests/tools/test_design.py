import shlex
import tomllib
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, PAPER, contents, refusal, run, settings, sides, summary

QUICK = ["--from-scratch", "--device", "cpu", *settings("memory.trials=2000")]


def read(path):
    study = tomllib.loads(Path(path).read_text())
    return study, sum(weight != 0 for row in study["network"]["weights"] for weight in row)


@pytest.mark.parametrize(("name", "least"), [("capacity-2-inputs", 2000), ("capacity-best", 5000)])
def test_a_designed_example_holds_its_lattice_on_the_papers_budget(name, least):
    path = EXAMPLES / f"{name}.toml"
    study, weights = read(path)
    assert "weightscape design examples/paper.toml" in path.read_text()
    assert (len(study["network"]["weights"]), study["memory"]["presentation"], study["memory"]["snr_db"]) == (
        3,
        64,
        30,
    )
    assert weights <= 7
    assert "start" not in study["network"]
    units = summary("store", path, "-o", "bank.h5", *settings("memory.tolerance=0", "run.seed=77"))["units"]
    assert units >= least
    own = np.random.default_rng(0).integers(units, size=8000)
    np.savetxt("p.csv", contents("bank.h5")["prototypes"][own])
    run("recall", "bank.h5", "p.csv", "-o", "r.h5")
    # The lattice is the largest at 99%, so a sample falls either side: this is three standard errors.
    assert (contents("r.h5")["best_unit"] == own).mean() > 0.99 - 3 * (0.0099 / 8000) ** 0.5

    inputs = len(study["memory"]["inputs"])
    run("map", path, "-o", "m.h5", *sides(*[round(1000 ** (1 / inputs))] * inputs))
    found = summary("storage-set", "m.h5")
    assert found["storable_cells"] >= 0.995 * found["cells"]


def test_a_search_beats_the_paper_and_can_be_stopped_resumed_and_repeated():
    found = summary("design", PAPER, "-o", "out.toml", "--rounds", 2, *QUICK)
    study, weights = read("out.toml")
    assert found["measured_capacity"] == np.prod(study["memory"]["lattice"]) > 400
    assert found["box_share"] > 0.99
    assert weights <= 7
    first = Path("out.toml").read_text()
    command = shlex.split(first.splitlines()[0].removeprefix("# Found by: weightscape"))
    assert "already finished" in run(*command).stderr
    run(*command, "--restart", "--time-limit", 0.5, status=75)
    Path("out.toml").unlink()
    run(*command, "--threads", 3, "--device", "cpu")
    assert Path("out.toml").read_text() == first


def test_the_plainer_goal_finds_a_larger_box_than_the_papers():
    options = ["--goal", "box", "--activations", "tent", "--weights", 6, "--rounds", 1]
    found = summary("design", PAPER, "-o", "out.toml", *options, *QUICK)
    study, weights = read("out.toml")
    assert found["volume"] > 2.7
    assert found["box_share"] > 0.99
    assert (weights, study["network"]["activation"]) == (6, "tent")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--weights", 10], "only 9"),
        (["--inputs", 8], "each takes one of the 7"),
        (["--activations", "tant"], "Did you mean"),
        (["--budget", "soon"], "--budget soon"),
        (settings("memory.snr_db=inf"), "no limit to capacity"),
    ],
)
def test_an_impossible_request_is_refused(options, cause):
    assert cause in refusal("design", PAPER, "-o", "out.toml", *options)
    assert not list(Path().iterdir())
