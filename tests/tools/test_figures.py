"""How figures look."""

import subprocess
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from conftest import PAPER, PROGRAM, ROOT, refusal, run, settings, sides
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.text import Text

import weightscape as ws
from weightscape.plot.result import PlotError

HENON = ws.example("henon")


def small(name, side=24, **keys):
    study = ws.study_of(ws.example(name))
    counts = {f"axis.{i}.count": side for i, axis in enumerate(study["axis"]) if "count" in axis}
    return ws.map(study, set=counts | {key.replace("_", ".", 1): value for key, value in keys.items()})


def bank():
    return ws.store(PAPER, ROOT / "examples/paper/prototypes.csv")


def swept_capacity():
    axes = [
        {"name": "memory.snr_db", "values": [14, 20]},
        {"name": "memory.unit", "values": ["paper", "filter"]},
    ]
    return ws.capacity(ws.study_of(PAPER) | {"axis": axes}, set={"memory.trials": 100})


# Each gives a result, and the dataset to draw.
KINDS = {
    "map": lambda side: (small("henon", side), ""),
    "driven": lambda side: (small("paper", side, run_refine=2), ""),
    "paper": lambda side: (small("paper", side), "paper"),
    "regime": lambda side: (small("henon", side), "regime"),
    "flow": lambda side: (small("hopfield", side), ""),
    "curves": lambda side: (ws.map(HENON, at={"b": 0.3}, set={"axis.0.count": side}), ""),
    "target": lambda side: (small("henon", side, run_target_error=0.01, run_steps=500), ""),
    "gali": lambda side: (small("standard-map", side, run_gali=[2], run_steps=1000), ""),
    "angle": lambda side: (small("henon", side, run_covariant=True, run_steps=500), ""),
    "receiver": lambda side: (small("synchrony", side), ""),
    "basins": lambda side: (small("basins", side), ""),
    "points": lambda side: (ws.map(ws.example("sobol"), set={"run.sobol": side * side}), ""),
    "ensemble": lambda side: (small("ensemble", 8, ensemble_samples=side), ""),
    "cascade": lambda side: (ws.orbit(ws.example("logistic"), set={"axis.0.count": 4 * side}), ""),
    "orbit": lambda side: (ws.orbit(HENON, at={"a": 1.4, "b": 0.3}), ""),
    "history": lambda side: (ws.spectrum(PAPER, history=True), ""),
    "storage": lambda side: (ws.storage_set(small("paper", side), checks=50), ""),
    "bank": lambda side: (bank(), ""),
    "learnt": lambda side: (ws.learn(PAPER, np.random.default_rng(0).random((side, 2)), scale=True), ""),
    "recall": lambda side: (ws.recall(bank(), ROOT / "examples/paper/patterns.csv"), ""),
    "trace": lambda side: (ws.recall(bank(), ROOT / "examples/paper/patterns.csv", trace=True), ""),
    "yield": lambda side: (
        ws.capacity(PAPER, set={"memory.trials": 200, "memory.mismatch": 0.02, "memory.chips": 6}),
        "",
    ),
    "sweep": lambda side: (swept_capacity(), ""),
}


def words_in(figure):
    figure.draw_without_rendering()
    return {text.get_text() for text in figure.findobj(Text) if text.get_visible()}


def colours_of(figure):
    """Across by up."""
    return figure.axes[0].images[0].get_array().transpose(1, 0, 2)[..., :3].astype(int)


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_clipped_in_a_column_or_across_a_page(kind):
    result, dataset = KINDS[kind](12)
    long = "A title that is long enough to need a second line in a column"
    for width, title in ((3.4, long), (3.4, ""), (7, "")):
        figure = ws.figure(result, dataset, size=width, title=title)
        words = words_in(figure)
        box = figure.get_tightbbox()
        assert figure.get_figwidth() == width
        assert min(box.x0, box.y0, width - box.x1, figure.get_figheight() - box.y1) > -0.005
        assert (
            min(axes.get_position().width for axes in figure.axes if axes.get_label() != "<colorbar>") * width
            > 0.9
        )
        assert not [word for word in words if "exponent =" in word or r"\times" in word or "memory." in word]


def test_chaos_and_each_period_have_their_own_colour_and_name():
    data = small("henon", 60)
    figure = ws.figure(data, "period")
    classes = [data.regime == 2, *(data.period == period for period in (1, 2, 4))]
    colours = [
        np.unique(colours_of(figure)[(cells & (data.status == 0)).values], axis=0) for cells in classes
    ]
    assert [len(one) for one in colours] == [1] * 4
    gaps = np.abs(np.concatenate(colours)[:, None] - np.concatenate(colours)).sum(-1)
    assert gaps[~np.eye(4, dtype=bool)].min() > 150
    assert {"chaotic", "no period", "2"} <= words_in(figure)


def test_an_exponent_that_cannot_be_told_from_zero_is_white_but_keeps_its_value_in_a_table():
    run("map", ws.example("standard-map"), *sides(20, 20), "-o", "m.h5")
    data = ws.load("m.h5")
    marginal = (data.regime == 1).values
    assert marginal.sum() > 20
    assert colours_of(ws.figure("m.h5", "lyapunov"))[marginal].min() > 240
    run("plot", "m.h5", "--dataset", "lyapunov", "-o", "m.csv")
    np.testing.assert_allclose(pd.read_csv("m.csv").iloc[:, 2], data.lyapunov[..., 0].values.ravel())


def test_a_driven_map_shows_its_conditional_exponent_the_right_way_up():
    figure = ws.figure(small("paper", 8))
    assert "largest conditional exponent (nats per step)" in {
        " ".join(word.split()) for word in words_in(figure)
    }
    assert not any(axes.yaxis_inverted() for axes in figure.axes)
    assert not ws.figure(small("henon", 8), "paper").axes[0].yaxis_inverted()


def test_a_figure_obeys_its_options_then_the_users_settings_and_draws_into_given_axes():
    data = small("henon", 8)
    with matplotlib.rc_context({"font.size": 14, "axes.linewidth": 2}):
        axes = ws.figure(data, "lyapunov").axes[0]
        assert (axes.xaxis.label.get_fontsize(), axes.spines["left"].get_linewidth()) == (14, 2)
        figure = ws.figure(
            data,
            "lyapunov",
            font="serif",
            font_size=7,
            style="ggplot",
            xlabel="$5 or $6",
            label="rate",
            cmap="gray",
            limits=(-1, 1),
            ylim=(0, 0.2),
        )
    label = figure.axes[0].xaxis.label
    assert (label.get_fontfamily(), label.get_text()) == (["serif"], r"\$5 or \$6")
    assert figure.axes[0].get_ylim() == (0, 0.2)
    assert (figure.axes[1].get_ylabel(), figure.axes[1].get_ylim()) == ("rate", (-1, 1))
    assert np.ptp(colours_of(figure), axis=-1).max() == 0
    own = Figure()
    left, right = own.subplots(1, 2)
    assert ws.figure(data, "period", axes=right) is own
    assert (left.has_data(), right.has_data(), left.get_visible()) == (False, True, True)
    with pytest.raises(PlotError, match="2 panels"):
        ws.figure(data, axes=left)


def test_the_commands_figure_has_exactly_the_size_asked_for():
    run("map", HENON, *sides(8, 8), "-o", "m.h5")
    run("plot", "m.h5", "-o", "m.png", "--size", "7x3", "--dpi", 100, "--limits", "-1:0.5", "--font", "serif")
    assert imread("m.png").shape[:2] == (300, 700)
    for option, value, cause in [
        ("--size", "wide", "3.4 or 7x3"),
        ("--limits", "1:0", "must rise"),
        ("--cmap", "sunset", "no colour map"),
        ("--font", "No Such Sans", "not installed"),
        ("--style", "fancy", "neither a matplotlib style"),
    ]:
        assert cause in refusal("plot", "m.h5", "-o", "bad.png", option, value)


def test_the_difference_of_two_maps_is_over_the_cells_that_they_share():
    run("map", HENON, *sides(9, 5), "-o", "coarse.h5")
    run("map", HENON, *sides(17, 9), *settings("run.steps=700"), "-o", "fine.h5")
    run("plot", "coarse.h5", "fine.h5", "--difference", "-o", "d.csv")
    expected = (ws.load("coarse.h5").lyapunov - ws.load("fine.h5").lyapunov)[..., 0].values
    finite = np.isfinite(expected)
    np.testing.assert_allclose(
        pd.read_csv("d.csv")["difference"][finite.ravel()], expected[finite], atol=1e-15
    )
    assert (
        colours_of(ws.figure(["coarse.h5", "fine.h5"], difference=True))[finite].min(-1) > 240
    ).mean() > 0.8
    assert "differs" in words_in(ws.figure(["coarse.h5", "fine.h5"], "regime", difference=True))
    assert "exactly two" in refusal("plot", "coarse.h5", "--difference", "-o", "d.png")


def test_a_flows_table_has_all_its_cells():
    run("map", ws.example("hopfield"), *sides(140, 2), *settings("run.duration=50"), "-o", "m.h5")
    run("plot", "m.h5", "-o", "m.csv")
    assert len(pd.read_csv("m.csv")) == 280


GALLERY = [
    line.split()[1]
    for line in (ROOT / "docs/gallery.md").read_text().splitlines()
    if line.startswith("scripts/gallery ")
]


@pytest.mark.parametrize("name", GALLERY)
def test_each_picture_of_the_gallery_is_made_by_its_command(name):
    quick = (
        settings("memory.trials=100", "memory.chips=3") if name == "yield" else settings("axis.0.count=17")
    )
    subprocess.run(
        [ROOT / "scripts/gallery", name, Path.cwd(), *quick],
        check=True,
        env={"WEIGHTSCAPE_PROGRAM": str(PROGRAM), "PATH": "/usr/bin:/bin"},
    )
    assert imread(f"{name}.png").shape[1] == imread(ROOT / f"docs/figures/{name}.png").shape[1]
