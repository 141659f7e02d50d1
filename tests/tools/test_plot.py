import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import (
    EXAMPLES,
    PAPER,
    PROGRAM,
    ROOT,
    contents,
    peak_memory,
    refusal,
    run,
    settings,
    sides,
    summary,
)
from matplotlib.colors import to_rgb
from matplotlib.image import imread

import weightscape as ws
from weightscape.plot.datasets import Request, dataset_sheet
from weightscape.plot.maps import chosen_sheet
from weightscape.plot.panels import MARKS
from weightscape.plot.result import Result


def request(path, **slices):
    return Request([Result(Path(path), None)], slices)


def table(path):
    with open(path, newline="") as stream:
        return list(csv.DictReader(stream))


def test_the_papers_panels_have_both_minima_at_the_upper_left():
    run("map", PAPER, "-o", "m.h5", *sides(12, 9))
    sheet = chosen_sheet(request("m.h5"), "paper")
    assert len(sheet.axes) == 4
    assert sheet.axes[0].yaxis_inverted()
    assert (sheet.axes[0].get_xlabel(), sheet.axes[0].get_ylabel()) == ("p0", "p1")
    greys = sheet.axes[3].images[0].get_array()[..., 0].T
    counts = contents("m.h5")["frozen_positive_count"][..., 2]
    np.testing.assert_array_equal(np.searchsorted(np.unique(greys), greys), counts)
    assert greys.min() == 0
    for name, magic in [("f.png", b"\x89PNG"), ("f.pdf", b"%PDF"), ("f.svg", b"<?xml")]:
        run("plot", "m.h5", "-o", name, "--title", r"cost in $\notmath$")
        assert Path(name).read_bytes().startswith(magic)


def test_a_heat_map_is_centred_on_zero_and_marks_diverged_cells():
    diverged = summary("map", EXAMPLES / "henon.toml", "-o", "m.h5", *sides(20, 20))["diverged"]
    colours = dataset_sheet(request("m.h5"), "lyapunov").axes[0].images[0].get_array().astype(int)
    largest = contents("m.h5")["lyapunov"][..., 0].T
    clear = abs(largest) > 0.03
    np.testing.assert_array_equal((colours[..., 0] > colours[..., 2])[clear], largest[clear] > 0)
    assert colours[abs(largest) == np.nanmin(abs(largest))].min() > 240
    run("plot", "m.h5", "--dataset", "lyapunov", "-o", "f.png")
    marked = np.isclose(imread("f.png")[..., :3], to_rgb(MARKS["diverged"]), atol=0.01).all(axis=-1).mean()
    assert 0.4 * diverged / 400 < marked < diverged / 400


def test_slices_and_overlaid_curves_give_the_files_numbers():
    third = settings("network.gain='g'", "parameters.g=1") + [
        "--set",
        (
            "axis=[{name='p0', values=[0, -1, 1]}, {name='p1', from=0, to=1, count=5}, "
            "{name='g', values=[0.5, 1]}]"
        ),
    ]
    run("map", PAPER, "-o", "=a.h5", *third)
    run("map", PAPER, "-o", "b.h5", *third, *settings("run.steps=100"))
    assert summary("plot", "b.h5", "-o", "f.png")["slice"] == "g = 1"
    run(
        "plot",
        "=a.h5",
        "b.h5",
        "--dataset",
        "kaplan_yorke",
        "--slice",
        "p1=0.49",
        "--slice",
        "g=1",
        "-o",
        "f.csv",
    )
    rows = table("f.csv")
    assert [row["file"] for row in rows] == ["'=a.h5"] * 3 + ["b.h5"] * 3
    assert [float(row["p0"]) for row in rows[:3]] == [-1, 0, 1]
    drawn = [float(row["kaplan_yorke (p1 = 0.5, g = 1)"]) for row in rows[3:]]
    assert drawn == contents("b.h5")["kaplan_yorke"][[1, 0, 2], 2, 1].tolist()


def test_regimes_have_three_colours_and_their_names():
    run("map", PAPER, "-o", "m.h5", *sides(2, 2), "--datasets", "regime")
    with h5py.File("m.h5", "r+") as file:
        file["regime"][...] = [[0, 1], [2, 255]]
        file["status"][...] = [[0, 0], [0, 1]]
    sheet = dataset_sheet(request("m.h5"), "regime")
    colours = sheet.axes[0].images[0].get_array().reshape(4, 4)
    assert len({tuple(colour) for colour in colours[:3]}) == 3
    assert colours[:, 3].tolist() == [255, 255, 255, 0]
    for axes in (sheet.figure.axes[1], dataset_sheet(request("m.h5", p1=-1), "regime").axes[0]):
        assert [label.get_text() for label in axes.get_yticklabels()] == ["stable", "marginal", "chaotic"]


def test_cells_on_no_listed_attractor_are_marked_apart_from_those_on_one():
    run("map", EXAMPLES / "basins.toml", "-o", "m.h5", *sides(5, 2))
    with h5py.File("m.h5", "r+") as file:
        file["attractor"][...] = np.array([[0, 1, -2, -1, -1]] * 2).T
        file["status"][4] = 2
    figure = ws.figure("m.h5")
    keys = [text.get_text() for text in figure.legends[0].get_texts()]
    assert keys == ["collapsed", "unlisted cycle", "no listed attractor"]
    basins = figure.axes[0].images[0].get_array()[0, :2, :3] / 255
    assert min(np.linalg.norm(basins - to_rgb(MARKS[key]), axis=1).min() for key in keys) > 0.3
    line = ws.figure("m.h5", "attractor", {"x1": 6}).axes[0].lines[0]
    np.testing.assert_array_equal(line.get_ydata(), [0, 1, np.nan, np.nan, np.nan])


def test_an_ensemble_shows_its_commonest_regime():
    more = settings("ensemble.samples=3", "run.steps=10")
    run("map", EXAMPLES / "ensemble.toml", "-o", "m.h5", *sides(2), *more, "--datasets", "regime")
    with h5py.File("m.h5", "r+") as file:
        file["regime"][...] = [[0, 2, 2], [0, 2, 0]]
    assert dataset_sheet(request("m.h5"), "regime").slabs[0].values.tolist() == [2, 0]


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"format_version": 99}, "format version 99"),
        ({"kind": ""}, "not a weightscape"),
        ({"shard_count": 2}, "one shard of 2"),
    ],
)
def test_the_command_and_the_package_refuse_a_file_in_the_same_words(attributes, cause):
    shutil.copy(ROOT / "tests/stored/v2/map.h5", "m.h5")
    with h5py.File("m.h5", "r+") as file:
        file.attrs.update(attributes)
    message = refusal("plot", "m.h5", "-o", "f.png")
    with ws.load("m.h5") as data:
        for source in ("m.h5", data):
            with pytest.raises(ws.InputError, match=cause) as raised:
                ws.figure(source)
            assert str(raised.value).partition("m.h5: ")[2].partition(" Join")[0] in message


def test_an_installation_without_the_compiled_module_draws_any_path():
    Path("prefix/bin").mkdir(parents=True)
    shutil.copy(PROGRAM, "prefix/bin/weightscape")
    shutil.copytree(ROOT / "tools/python", "prefix/share/weightscape/python", symlinks=True)
    name = os.fsdecode(b"-caf\xe9")
    run("map", PAPER, f"--output={name}.h5", *sides(2, 2), "--json")
    subprocess.run(
        ["prefix/bin/weightscape", "plot", "--quiet", f"--output={name}.png", "--", f"{name}.h5"],
        env=os.environ | {"WEIGHTSCAPE_PYTHON": sys.executable},
        check=True,
    )
    assert Path(f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_a_part_that_xarray_saved_is_drawn():
    data = ws.map(PAPER, set={"axis.0.count": 3, "axis.1.count": 2})
    data[["kaplan_yorke"]].isel(p1=1).to_netcdf("part.h5", engine="h5netcdf")
    run("plot", "part.h5", "--dataset", "kaplan_yorke", "-o", "f.csv")
    assert [float(row["kaplan_yorke"]) for row in table("f.csv")] == data.kaplan_yorke[:, 1].values.tolist()


def test_a_pending_orbit_is_neither_drawn_nor_called_diverged():
    run("orbit", EXAMPLES / "henon.toml", "--at", "b=0.3", *sides(2), *settings("run.steps=20"), "-o", "o.h5")
    with h5py.File("o.h5", "r+") as file:
        file["status"][0] = 255
    portrait = ws.figure("o.h5", slices={"a": 0.8}).axes[1]
    assert np.isnan(portrait.lines[0].get_xdata()).all()
    assert [text.get_text() for text in portrait.texts] == ["the orbit is still pending"]


@pytest.mark.unsanitized
def test_numbers_are_written_in_full_in_flat_memory():
    peaks = []
    for side in (200, 800):
        # The first axis falls, and the rows must still rise.
        axis = settings("axis.0.from=1.4", "axis.0.to=0", "run.transient=20", "run.steps=2")
        run("map", EXAMPLES / "henon.toml", "-o", "m.h5", "--force", *sides(side, side), *axis)
        peaks.append(
            peak_memory(
                subprocess.Popen([PROGRAM, "plot", "m.h5", "--dataset", "lyapunov", "-o", "f.csv", "--force"])
            )
        )
    assert peaks[1] < peaks[0] + 20e6
    rows, stored = np.loadtxt("f.csv", delimiter=",", skiprows=1), contents("m.h5")
    np.testing.assert_array_equal(rows[:, 0], np.repeat(stored["a"][::-1], 800))
    np.testing.assert_array_equal(rows[:, 2], stored["lyapunov"][::-1, :, 0].ravel())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["m.h5", "-o", "f.jpeg"], "must end in"),
        (["m.h5", "-o", "kept.png"], "--force"),
        (["kept.png", "-o", "f.png"], "not an HDF5 file"),
        (["m.h5", "-o", "f.png", "--dataset", "lyap"], "It has: lyapunov"),
        (["m.h5", "-o", "f.png", "--slice", "p2=1"], "no dimension 'p2'"),
        (["m.h5", "-o", "f.png", "--slice", "p0=7"], "runs from -1 to 2"),
        (["m.h5", "m.h5", "-o", "f.png"], "only curves"),
        (["m.h5", "-o", "f.png", "--slice", "p0"], "NAME=VALUE"),
        (["absent.h5", "-o", "f.png"], "No such file"),
        (["m.h5", "-o", "absent/f.png"], "cannot write in the folder"),
    ],
)
def test_a_bad_request_is_refused(arguments, cause):
    run("map", PAPER, "-o", "m.h5", *sides(2, 2))
    Path("kept.png").write_text("precious")
    assert cause in refusal("plot", *arguments)
    assert sorted(path.name for path in Path().iterdir()) == ["kept.png", "m.h5"]
