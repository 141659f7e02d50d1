"""Files that earlier releases wrote. Never make them again: add a folder for each new format."""

import shutil

import h5py
import numpy as np
import pytest
from conftest import EXAMPLES, ROOT, assert_same_bits, contents, refusal, run, summary

STORED = ROOT / "tests/stored/v1"


@pytest.mark.parametrize("name", ["map", "set", "bank", "recall", "capacity", "orbit", "spectrum", "survey"])
@pytest.mark.parametrize("version", ["v1", "v2", "v3"])
def test_a_stored_result_opens_whole(version, name):
    path = STORED.with_name(version) / f"{name}.h5"
    assert summary("info", path)["complete"]
    run("repack", path, "-o", "copy.h5")
    assert_same_bits("copy.h5", path)
    run("plot", path, "-o", "numbers.csv")


def test_stored_shards_merge():
    run("merge", *STORED.glob("shard-*.h5"), "-o", "whole.h5")
    assert_same_bits("whole.h5", STORED / "map.h5")


def test_a_stored_map_resumes():
    shutil.copy(STORED / "map.h5", "map.h5")
    with h5py.File("map.h5", "r+") as file:
        file["status"][0, 2] = 255
        file["lyapunov"][0, 2] = np.nan
    assert summary("map", "map.h5", "-o", "map.h5")["complete"]
    np.testing.assert_allclose(
        contents("map.h5")["lyapunov"], contents(STORED / "map.h5")["lyapunov"], atol=0.03
    )


def test_a_stored_bank_recalls_with_the_same_noise():
    run("recall", STORED / "bank.h5", EXAMPLES / "paper/patterns.csv", "--errors", "-o", "recall.h5")
    np.testing.assert_allclose(
        contents("recall.h5")["errors"], contents(STORED / "recall.h5")["errors"], rtol=1e-3
    )


def test_a_stored_recall_resumes_with_the_datasets_that_it_has():
    command = ["recall", STORED / "bank.h5", EXAMPLES / "paper/patterns.csv", "--errors", "-o", "recall.h5"]
    shutil.copy(STORED / "recall.h5", "recall.h5")
    assert "already finished" in run(*command).stderr
    with h5py.File("recall.h5", "r+") as file:
        file["status"][1] = 255
        file["winner"][1] = -7
    assert "format version 1, so it lacks recalled_label" in run(*command).stderr
    assert contents("recall.h5")["winner"].tolist() == contents(STORED / "recall.h5")["winner"].tolist()
    run("repack", "recall.h5", "-o", "recall.h5", "--force")
    assert "already finished" in run(*command).stderr
    run(*command, "--restart")
    assert "recalled_label" in contents("recall.h5")


@pytest.mark.parametrize("old", [0, 1])
def test_a_stored_shard_merges_with_a_new_one(old):
    run("map", STORED / "map.h5", "--shard", f"{1 - old}/2", "-o", "new.h5")
    assert summary("merge", "new.h5", STORED / f"shard-{old}.h5", "-o", "whole.h5")["complete"]
    assert contents("whole.h5").keys() == contents(STORED / "map.h5").keys()
    assert summary("info", "whole.h5")["format_version"] == 1


def test_basins_whose_attractors_were_numbered_otherwise_are_not_mixed_with_new_ones():
    old = STORED / "basins-part.h5"
    assert summary("info", old)["complete"]
    run("map", old, "--shard", "1/2", "-o", "new.h5")
    assert "attractors are numbered" in refusal("merge", old, "new.h5", "-o", "whole.h5")
    shutil.copy(old, "part.h5")
    again = ["map", old, "--shard", "0/2", "-o", "part.h5"]
    assert "already finished" in run(*again).stderr
    with h5py.File("part.h5", "r+") as file:
        file["status"][0] = 255
    assert "cannot be resumed" in refusal(*again)
    run(*again, "--restart")
    assert summary("merge", "part.h5", "new.h5", "-o", "whole.h5")["complete"]
