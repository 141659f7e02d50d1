import math
import os
import subprocess
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, PAPER, PROGRAM, assert_same_bits, contents, refusal, run, settings, summary

CENTRES = np.array([[-0.8, 0.2], [-0.2, 0.25], [-0.5, 0.5], [-0.75, 0.8], [-0.2, 0.8]])


def adjusted_rand_index(first, second):
    both, one, other = (
        sum(math.comb(n, 2) for n in Counter(labels).values())
        for labels in (zip(first, second, strict=True), first, second)
    )
    chance = one * other / math.comb(len(first), 2)
    return (both - chance) / ((one + other) / 2 - chance)


def clusters(count, spread, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(len(CENTRES), size=count)
    np.savetxt("p.csv", CENTRES[truth] + spread * random.normal(size=(count, 2)))
    return truth


@pytest.mark.parametrize(("spread", "tolerance"), [(0, 0.025), (0.003, "auto"), (0.015, 0.08)])
def test_well_separated_clusters_are_recovered_within_the_noise(spread, tolerance):
    truth = clusters(3000, spread)
    run("learn", PAPER, "p.csv", "-o", "bank.h5", *settings(f"memory.tolerance={tolerance}"))
    bank = contents("bank.h5")
    assert adjusted_rand_index(truth, bank["assignment"]) >= 0.95
    for k, centre in enumerate(CENTRES):
        unit = np.bincount(bank["assignment"][truth == k]).argmax()
        # One presentation places a prototype to about 0.02.
        assert np.abs(bank["prototypes"][unit] - centre).max() < 0.01
    run("recall", "bank.h5", "p.csv", "-o", "r.h5")
    assert adjusted_rand_index(truth, contents("r.h5")["best_unit"]) >= 0.95


def test_a_limit_epochs_a_rate_and_going_on_from_a_bank():
    clusters(200, 0.002)
    limited = summary("learn", PAPER, "p.csv", "-o", "two.h5", "--max-units", 2, "--epochs", 3)
    assert (limited["units"], limited["unassigned"] > 80) == (2, True)
    assert contents("two.h5")["experience"].sum() == pytest.approx(3 * (200 - limited["unassigned"]), abs=3)
    assert summary("learn", "two.h5", "p.csv", "-o", "five.h5", "--max-units", 99)["units"] == 5
    assert contents("five.h5")["committed_at"][:2].tolist() == [-1, -1]
    assert "committed_at" in summary("plot", "five.h5", "-o", "f.png")["datasets"]

    np.savetxt("drift.csv", np.linspace([-0.8, 0.5], [-0.4, 0.5], 400))
    assert (
        summary("learn", PAPER, "drift.csv", "-o", "d.h5", "--rate", 0.2, *settings("memory.tolerance=0.06"))[
            "units"
        ]
        == 1
    )
    assert contents("d.h5")["prototypes"][0] == pytest.approx([-0.4, 0.5], abs=0.03)


def test_real_data_is_scaled_and_labels_follow_the_founders():
    Path("d.csv").write_text("kg,cm,label\n" + "3,50,cat\n30,90,dog\n3.1,51,cat\n" * 5)
    assert "--scale" in refusal("learn", EXAMPLES / "capacity-2-inputs.toml", "d.csv", "-o", "bank.h5")
    run("learn", PAPER, "d.csv", "-o", "bank.h5", "--scale", *settings("memory.tolerance=0.08"))
    assert summary("recall", "bank.h5", "d.csv", "-o", "r.h5")["right_label"] == 15


def test_two_clear_blobs_are_two_units_at_the_default_vigilance():
    truth = np.arange(30) % 2
    np.savetxt("p.csv", 10 * truth[:, None] + 0.3 * np.random.default_rng(0).normal(size=(30, 2)))
    run("learn", PAPER, "p.csv", "-o", "bank.h5", "--scale")
    assert contents("bank.h5")["assignment"].tolist() == truth.tolist()
    run("learn", PAPER, "p.csv", "-o", "fine.h5", "--scale", *settings("memory.tolerance=0.025"))
    assert contents("fine.h5")["tolerance"].max() < 0.1


def test_a_batch_far_beyond_the_scale_is_refused_unless_the_bounds_are_given():
    Path("a.csv").write_text("kg,cm\n3,50\n4,60\n")
    Path("b.csv").write_text("kg,cm\n4.05,60\n30,90\n")
    run("learn", PAPER, "a.csv", "-o", "bank.h5", "--scale")
    assert "b.csv:3: kg = 30 lies far outside" in refusal("learn", "bank.h5", "b.csv", "-o", "more.h5")
    run("learn", PAPER, "a.csv", "-o", "wide.h5", "--bounds", "0:40,40:100")
    run("learn", "wide.h5", "b.csv", "-o", "more.h5")
    assert len(set(contents("more.h5")["assignment"])) == 2


def test_a_killed_run_ends_as_if_never_stopped():
    clusters(20000, 0.01)
    command = ["learn", PAPER, "p.csv", "--epochs", "10", *settings("memory.tolerance=0.06")]
    begin = time.monotonic()
    run(*command, "-o", "whole.h5")
    run(*command, "-o", "out.h5", "--time-limit", (time.monotonic() - begin) / 5, status=75)
    snapshot = Path(".out.h5.weightscape-snapshot")
    first = snapshot.stat().st_mtime_ns
    job = subprocess.Popen([PROGRAM, *command, "-o", "out.h5"], stderr=subprocess.PIPE, text=True)
    while job.poll() is None and snapshot.exists() and snapshot.stat().st_mtime_ns == first:
        time.sleep(0.01)
    job.kill()
    assert "resuming" in job.communicate()[1]
    run(*command, "-o", "out.h5")
    assert_same_bits("out.h5", "whole.h5")
    assert sorted(os.listdir()) == ["out.h5", "p.csv", "whole.h5"]
