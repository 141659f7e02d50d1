import tomllib

import matplotlib
import numpy as np
import pytest
from conftest import EXAMPLES, refusal, run, sides
from matplotlib.backend_bases import MouseButton, MouseEvent

import weightscape as ws

matplotlib.use("agg")
SMALL = {"axis.0.count": 30, "axis.1.count": 20, "run.steps": 500}


def send(explorer, name, x, y, **more):
    canvas = explorer.figure.canvas
    canvas.draw()
    MouseEvent(name, canvas, *explorer.map_axes.transData.transform((x, y)), **more)._process()
    explorer.wait()


def assert_orbit_is_the_pixels(explorer, x, y):
    i, j = (
        np.abs(coord - value).argmin() for coord, value in zip(explorer.shown.coords, (x, y), strict=True)
    )
    assert explorer.orbit.lyapunov[0] == explorer.shown.values[i, j]
    assert f"{explorer.shown.values[i, j]:.4f}" in explorer.message.get_text()
    assert len(explorer.portrait.lines[0].get_xdata()) == 500


@pytest.mark.parametrize(
    ("more", "slices"),
    [
        ({}, {}),
        ({"run.starts": 3, "run.start_spread": 0.1}, {"start": 2}),
        ({"run.continuation": "b"}, {"direction": -1}),
        ({"ensemble": {"samples": 2, "spread": 0.001}}, {"sample": 1}),
    ],
)
def test_a_click_shows_the_pixels_orbit_and_a_zoom_has_the_maps_resolution(more, slices):
    study = tomllib.loads((EXAMPLES / "henon.toml").read_text())
    if "ensemble" in more:  # which draws weights
        study["network"] = {"form": "activity", "activation": ["square", "identity"], "bias": [1, 0]}
        study["network"] |= {"weights": [["-a", "b"], [0, 0]], "linear": [[0, 0], [1, 0]], "start": [0, 0]}
    explorer = ws.explore(ws.map(study, set=SMALL | more), slices=slices)
    send(explorer, "button_press_event", 1.2, 0.25, button=MouseButton.LEFT)
    assert_orbit_is_the_pixels(explorer, 1.2, 0.25)
    send(explorer, "scroll_event", 1.2, 0.25, step=6)
    assert explorer.shown.values.shape == (30, 20)
    assert np.ptp(explorer.shown.coords[0]) < 0.12
    send(explorer, "button_press_event", 1.2, 0.25, button=MouseButton.LEFT)
    assert_orbit_is_the_pixels(explorer, 1.2, 0.25)
    explorer.map_axes.axis(np.ravel(explorer.home))
    explorer.wait()
    assert explorer.shown is explorer.whole


@pytest.mark.parametrize(
    ("name", "keys", "place"),
    [
        ("hopfield", {"run.duration": 100}, (1.9, -4.8)),
        ("henon", {"run.refine": 2, "run.steps": 500}, (1.0, 0.1)),
        ("henon", {"axis.1.scale": "log", "axis.1.from": 0.001, "run.steps": 500}, (1.2, 0.002)),
    ],
)
def test_flows_refined_maps_and_logarithmic_axes_can_be_clicked_and_zoomed(name, keys, place):
    explorer = ws.explore(ws.map(ws.example(name), set={"axis.0.count": 17, "axis.1.count": 13} | keys))
    send(explorer, "scroll_event", *place, step=4)
    shown = explorer.shown
    assert shown is not explorer.whole
    assert np.isfinite(shown.values).all()
    assert all(coord[0] < value < coord[-1] for coord, value in zip(shown.coords, place, strict=True))
    assert shown.coords[1][0] > 0 or name == "hopfield"
    send(explorer, "button_press_event", *place, button=MouseButton.LEFT)
    assert explorer.orbit.lyapunov[0] == pytest.approx(shown.values[explorer.pixel(*place)], abs=0.05)


def test_the_command_says_when_it_has_no_window_or_no_grid(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    run("map", EXAMPLES / "henon.toml", *sides(4, 4), "-o", "map.h5")
    assert "no window" in refusal("explore", "map.h5")
    assert "two axes" in refusal("explore", "map.h5", "--slice", "a=1")
