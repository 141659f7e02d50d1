"""Files that earlier releases wrote. Never make them again: add a folder for each new format."""

import shutil

import h5py
import numpy as np
import pytest
from conftest import EXAMPLES, ROOT, assert_same_bits, contents, run, summary

STORED = ROOT / "tests/stored/v1"


@pytest.mark.parametrize("name", ["map", "set", "bank", "recall", "capacity", "orbit", "spectrum", "survey"])
def test_a_stored_result_opens_whole(name):
    path = STORED / f"{name}.h5"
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
