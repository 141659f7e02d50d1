"""--from, run.refine, run.points and logarithmic axes."""

import itertools
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from conftest import EXAMPLES, PAPER, assert_same_bits, contents, refusal, run, settings, sides, summary

import weightscape as ws

HENON = EXAMPLES / "henon.toml"
SHORT = settings("run.steps=400", "run.transient=100")
SKIPPED = 3


def cells_of_refinement(whole, halvings):
    """The rule as the manual has it, from a whole map."""
    shape = whole["status"].shape
    classes = np.stack(
        [whole["status"], whole["regime"], whole["period"], whole["conditional"][..., 0] < 0], -1
    )
    computed = np.zeros(shape, bool)

    def visit(low, side):
        corners = np.ix_(
            *([first, min(first + side, size - 1)] for first, size in zip(low, shape, strict=True))
        )
        computed[corners] = True
        if side > 1 and len(np.unique(classes[corners].reshape(-1, 4), axis=0)) > 1:
            halves = (
                range(first, min(first + side, max(1, size - 1)), side // 2)
                for first, size in zip(low, shape, strict=True)
            )
            for half in itertools.product(*halves):
                visit(half, side // 2)

    for low in itertools.product(*(range(0, max(1, size - 1), 2**halvings) for size in shape)):
        visit(low, 2**halvings)
    return computed


@pytest.mark.parametrize(
    ("counts", "halvings"), [((65, 65), 3), ((50, 23), 4), ((300, 1), 5), ((13, 10, 6), 2), ((3, 3), 9)]
)
def test_a_refined_map_computes_the_cells_of_its_rule_with_the_whole_maps_bits(counts, halvings):
    study = ws.study_of(PAPER, set={"run.steps": 400})
    study["network"]["bias"][0] = "b"
    study["parameters"]["b"] = 0.3
    ranges = [("p0", -1, 2), ("p1", -1, 2), ("b", 0, 0.6)]
    study["axis"] = [
        {"name": name, "values": np.linspace(low, high, count)}
        for (name, low, high), count in zip(ranges, counts, strict=False)
    ]
    ws.map(study, output="whole.h5")
    ws.map(study, output="refined.h5", set={"run.refine": halvings})
    whole, refined = contents("whole.h5"), contents("refined.h5")
    computed = refined["status"] != SKIPPED
    assert (computed == cells_of_refinement(whole, halvings)).all()
    for name in ("lyapunov", "conditional", "frozen", "period", "regime"):
        assert refined[name][computed].tobytes() == whole[name][computed].tobytes()
    assert np.isnan(refined["lyapunov"][~computed]).all()
    assert (refined["regime"] == whole["regime"]).mean() > 0.85


def test_a_refined_map_resumes_to_the_bit_and_serves_for_storage_sets_and_figures():
    command = ["map", PAPER, *sides(129, 129), *SHORT, *settings("run.refine=3"), "-o"]
    found = summary(*command, "m.h5")
    assert (
        found["skipped"]
        > 0.7 * found["cells"]
        == 0.7 * (found["stable"] + found["marginal"] + found["chaotic"])
    )
    for rows in (slice(40, 41), slice(72, None)):
        shutil.copy("m.h5", "part.h5")
        with h5py.File("part.h5", "r+") as file:
            file["status"][rows, 5:] = 255
            file["regime"][rows, 5:] = 7
        run(*command, "part.h5", "--threads", 1)
        assert_same_bits("part.h5", "m.h5")
    assert "cannot be split" in refusal(*command, "s.h5", "--shard", "0/2")
    run("map", PAPER, *sides(129, 129), *SHORT, "-o", "whole.h5")
    for name in ("m", "whole"):
        run("storage-set", f"{name}.h5", "-o", f"{name}-set.h5")
    assert (contents("m-set.h5")["storable"] == contents("whole-set.h5")["storable"]).mean() > 0.98
    run("plot", "m.h5", "--dataset", "lyapunov", "-o", "m.csv")
    table, stored = pd.read_csv("m.csv", float_precision="round_trip"), contents("m.h5")
    assert (table["status"] == stored["status"].ravel()).all()
    assert set(table.iloc[:, 2]) == set(stored["lyapunov"][stored["status"] == 0, 0])


def axes(*ranges):
    return settings(
        "axis=[" + ", ".join(f"{{name='{n}', from={a}, to={b}, count={c}}}" for n, a, b, c in ranges) + "]"
    )


@pytest.mark.parametrize(
    ("old", "reused"),
    [
        (axes(("a", 1, 1.5, 9), ("b", 0, 0.25, 5)), 45),
        (axes(("b", 0.5, 0, 5), ("a", 0, 2, 9)), 20),
        ([*axes(("a", 0.5, 1.5, 17)), *settings("parameters.b=0.125")], 17),
        (settings("run.points={a=[1, 0.3, 1.5], b=[0.25, 0.25, 0]}"), 2),
        ([*axes(("a", 1, 1.5, 9), ("b", 0, 0.25, 5)), *settings("run.seed=5")], 0),
        ([*axes(("a", 1, 1.5, 9), ("b", 0, 0.25, 5)), *settings("run.precision=single")], 0),
        ([*axes(("a", 1, 1.5, 9), ("b", 0, 0.25, 5)), "--datasets", "period"], 0),
        ([*axes(("a", 0.5, 1.5, 17)), *settings("parameters.b=0.12500000000000003")], 0),
    ],
)
def test_an_earlier_map_gives_exactly_the_cells_that_are_the_same(old, reused):
    new = ["map", HENON, *SHORT, *axes(("a", 0.5, 1.5, 17), ("b", 0, 0.375, 7)), "-o"]
    run("map", HENON, *SHORT, *old, "-o", "old.h5")
    run(*new, "whole.h5")
    assert summary(*new, "new.h5", "--from", "old.h5")["reused"] == reused
    assert_same_bits("new.h5", "whole.h5")
    assert "input of the job" in refusal(*new, "old.h5", "--from", "old.h5", "--force")


def test_cells_are_really_taken_over_but_none_that_is_pending_or_skipped():
    command = ["map", PAPER, *sides(33, 33), *SHORT, "-o"]
    computed = summary(*command, "old.h5", *settings("run.refine=3"))["ok"]
    with h5py.File("old.h5", "r+") as file:
        file["status"][0, 0] = 255
        file["ks_entropy"][...] = 77
    assert summary(*command, "new.h5", "--from", "old.h5")["reused"] == computed - 1
    assert (contents("new.h5")["ks_entropy"] == 77).sum() == computed - 1
    other = run(*command, "other.h5", "--from", "old.h5", *settings("run.steps=500"))
    assert "taking no cell from old.h5: it differs in run.steps" in other.stderr


def test_from_python_an_ensemble_grows_by_samples_and_from_a_selection():
    keys = {"run.steps": 300, "axis.0.count": 3}
    few = ws.map(ws.example("ensemble"), set=keys | {"ensemble.samples": 4})
    few["ks_entropy"][...] = 77
    more = ws.map(
        ws.example("ensemble"),
        set=keys | {"ensemble.samples": 6},
        from_=few.isel({few.attrs["item_dimensions"].split()[0]: [0, 2]}),
    )
    assert (more.ks_entropy == 77).sum("sample").values.tolist() == [4, 0, 4]


def test_a_table_of_points_takes_the_place_of_the_axes():
    grid = ws.map(HENON, set={"axis.0.count": 5, "axis.1.count": 4, "run.steps": 400})
    points = pd.DataFrame({"B": grid.b.values[[3, 0, 1]], "a": grid.a.values[[2, 2, 4]]})
    Path("points.csv").write_text("My points\n\n" + points.to_csv(sep=";", decimal=",", index=False))
    options = settings("run.points=points.csv", "run.steps=400")
    run("map", HENON, *options, "-o", "p.h5")
    found = ws.load("p.h5")
    assert found.lyapunov.values.tobytes() == grid.lyapunov.values[[2, 2, 4], [3, 0, 1]].tobytes()
    assert found.b.values.tolist() == points["B"].tolist()
    for index in (0, 1):
        run("map", "p.h5", "--shard", f"{index}/2", "-o", f"{index}.h5")
    run("merge", "0.h5", "1.h5", "-o", "merged.h5")
    assert_same_bits("merged.h5", "p.h5")
    again = ws.map(HENON, set={"run.points": points.rename(columns=str.lower), "run.steps": 400})
    assert again.lyapunov.equals(found.lyapunov)
    np.testing.assert_array_equal(ws.spectrum(found.isel(point=1)).lyapunov, found.lyapunov[1])
    run("plot", "p.h5", "-o", "p.png")


def test_a_logarithmic_axis_is_geometric_in_the_map_its_picks_and_its_figure():
    keys = {
        "axis.1.scale": "log",
        "axis.1.from": 0.001,
        "axis.1.to": 0.1,
        "axis.1.count": 5,
        "axis.0.count": 3,
        "run.steps": 400,
    }
    found = ws.map(HENON, set=keys)
    np.testing.assert_allclose(found.b, np.geomspace(0.001, 0.1, 5), rtol=1e-14)
    assert ws.study_of(found)["axis"][1]["count"] == 5
    assert ws.study_of(found, at={"b": 0.02})["parameters"]["b"] == found.b[3]
    for shown in (found, found.isel(b=slice(1, None))):
        assert ws.figure(shown).axes[0].get_yscale() == "log"
    assert np.median(ws.map(HENON, set=keys | {"run.sobol": 64}).b) == pytest.approx(0.01, rel=0.2)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (["axis.0.scale=log", "axis.0.from=0"], "above 0"),
        (["run.refine=2", "run.sobol=8"], "neighbours on a grid"),
        (["run.points={a=[1, 2], b=[1]}"], "'b' has 1 values"),
        (["run.points={c=[1]}"], "depends on 'c'"),
        (["run.gali=[3]"], "run.gali"),
        (["run.covariant=true", "run.exponents=1"], "needs all the exponents"),
        (["run.covariant=true", "run.steps=1000000000"], "The limit is"),
    ],
)
def test_an_impossible_map_is_refused(keys, cause):
    assert cause in refusal("map", HENON, "-o", "m.h5", *settings(*keys))
