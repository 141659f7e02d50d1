"""Result files that other libraries of the same process have open."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import PAPER, PROGRAM, run, sides

import weightscape as ws

TINY = {"axis.0.count": 3, "axis.1.count": 2}


def run_python(script, **environment):
    """HDF5 reads its environment once, so each case needs a process of its own."""
    inherited = {name: value for name, value in os.environ.items() if name != "HDF5_USE_FILE_LOCKING"}
    variables = inherited | {"PYTHONPATH": str(Path(ws.__file__).parents[1])} | environment
    done = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_h5py_and_xarray_may_open_a_file_before_or_after_a_job():
    run_python(f"""
import ctypes, h5py, xarray, weightscape as ws
from functools import partial
openers = [h5py.File, partial(h5py.File, locking=False), partial(xarray.open_dataset, engine="h5netcdf")]
for number, opener in enumerate(openers):
    path = f"{{number}}.h5"
    ours = ws.map("{PAPER}", set={TINY}, output=path)
    theirs = opener(path)
    ours.close()
    again = ws.map("{PAPER}", set={TINY}, output=path)
    assert (again.lyapunov.values == theirs["lyapunov"][...]).all()
    ws.figure(path)
assert not ctypes.CDLL(None).getenv(b"HDF5_USE_FILE_LOCKING")
""")


@pytest.mark.unsanitized
def test_a_dataset_reaches_another_process_where_there_are_no_locks():
    Path("data.pickle").write_bytes(pickle.dumps(ws.map(PAPER, set=TINY, output="map.h5")))
    run_python(
        "import pickle; assert pickle.load(open('data.pickle', 'rb')).status.values.shape == (3, 2)",
        LD_PRELOAD=str(PROGRAM.parents[1] / "tests/libfaults.so"),
        FAULT_NO_LOCKS="1",
    )


def test_a_missing_regime_is_missing_in_xarray():
    run("map", PAPER, *sides(2, 2), "-o", "map.h5", "--datasets", "lyapunov")
    with h5py.File("map.h5", "r+") as file:
        file["regime"] = np.array([[0, 1], [2, 255]], np.uint8)
        for dim, name in zip(file["regime"].dims, ("p0", "p1"), strict=True):
            dim.attach_scale(file[name])
        file.attrs["item_datasets"] += " regime"
    run("repack", "map.h5", "-o", "written.h5")
    np.testing.assert_equal(xr.load_dataset("written.h5").regime.values, [[0, 1], [2, np.nan]])
