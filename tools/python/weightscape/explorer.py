"""An interactive view of a map: `weightscape explore`, or `weightscape.explore` in a notebook."""

import sys
import tomllib
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.backend_bases import Event, MouseButton, MouseEvent

from weightscape import jobs
from weightscape._core import InputError
from weightscape.plot.command import parse_slices
from weightscape.plot.datasets import Request
from weightscape.plot.look import drawing_with
from weightscape.plot.orbits import draw_orbit, states_at, variable_names
from weightscape.plot.panels import colour_bar, heat_map, scale_for
from weightscape.plot.result import PlotError, Result, Slab, Source
from weightscape.plot.words import caption, describe

MOST_PIXELS = 1024
POLL_MILLISECONDS = 150
WHEEL_ZOOM = 1.5
SHOWN_EXPONENTS = 6

View = tuple[tuple[float, float], tuple[float, float]]


class Superseded(Exception):
    """The view has moved on."""


def spectra_text(cell: Result) -> str:
    value = cell.array
    status = next(name for name, code in cell.description.statuses.items() if code == value("status"))
    lines = [f"{status}, period {int(value('period')) or 'none'}, dimension {value('kaplan_yorke'):.3f}"]
    for name in ("lyapunov", "conditional"):
        if name in cell:
            pairs = list(zip(value(name), value(f"{name}_error"), strict=True))[:SHOWN_EXPONENTS]
            lines.append(
                f"{name}: " + ",  ".join(f"{x:.4f} \N{PLUS-MINUS SIGN} {error:.4f}" for x, error in pairs)
            )
    return "\n".join(lines)


class Explorer:
    """Keep it for as long as its figure should answer.

    `shown` is the map's values as they are drawn, and `orbit` the Dataset behind the last click.
    """

    def __init__(
        self, source: Source, dataset: str, slices: Mapping[str, float], options: Mapping[str, Any]
    ) -> None:
        result = Result(jobs.standalone(source), MOST_PIXELS)
        if result.kind != "map":
            raise PlotError(f"{result.path}: it holds a {result.kind}, and a map is needed here.")
        basins = ["attractor"] if "attractor_number" in result else []
        self.name = dataset or next(
            name for name in [*basins, "lyapunov", *result.datasets()] if name in result
        )
        self.axis_names, fixed = Request([result], dict(slices)).view(result, result.axes)
        if len(self.axis_names) < 2:
            raise PlotError(
                f"{result.path}: the explorer needs a grid with two axes. `weightscape plot` draws any map."
            )
        spare = {
            dim: 0
            for dim in [*result.dims(self.name), "sample", "start", "direction"]
            if dim in result and dim not in self.axis_names
        }
        self.fixed = spare | fixed
        places = {dim: float(result.coordinates(dim)[index]) for dim, index in self.fixed.items()}
        self.pins = {dim: value for dim, value in places.items() if dim in result.axes}
        self.runs = {dim: value for dim, value in places.items() if dim in ("start", "direction")}
        self.study = tomllib.loads(result.attrs["study"])
        self.options = options
        # What its colours depend on.
        self.datasets = [
            name for name in (self.name, f"{self.name}_error", "regime", "kaplan_yorke") if name in result
        ]
        self.is_log = np.array([[dim in result.description.log_axes] for dim in self.axis_names])
        self.whole = self.shown = result.slab(self.name, self.fixed)
        self.counts = [len(coord) for coord in self.whole.coords]
        self.orbit: Any = None

        # One thread for each, so that a click need not wait for a zoom.
        self.workers = ThreadPoolExecutor(2)
        self.zooming: Future[Slab] | None = None
        self.clicking: Future[Any] | None = None
        self.share_done = 0.0
        self.closed = False
        with drawing_with({}):
            self.lay_out()
        self.home = self.seen = self.wanted = self.view()
        canvas = self.figure.canvas
        canvas.mpl_connect("button_press_event", self.on_click)
        canvas.mpl_connect("scroll_event", self.on_wheel)
        canvas.mpl_connect("close_event", self.on_close)
        self.timer = canvas.new_timer(POLL_MILLISECONDS)
        self.timer.add_callback(self.poll)
        self.timer.start()

    def lay_out(self) -> None:
        self.figure = plt.figure("weightscape", figsize=(11.5, 6), layout="constrained", clear=True)
        panels = self.figure.subplot_mosaic("MS;MP;MT", width_ratios=[3, 2], height_ratios=[3, 4, 1])
        self.map_axes, self.series, self.portrait, text = (panels[key] for key in "MSPT")
        text.set_axis_off()
        self.message = text.text(
            0,
            1,
            "Click a pixel for its orbit. Zoom with the wheel or the toolbar.",
            va="top",
            wrap=True,
            in_layout=False,
            parse_math=False,
        )
        self.scale = scale_for([self.whole])
        self.paint(self.whole)
        self.map_axes.format_coord = self.describe_pixel  # type: ignore[method-assign]
        self.backdrop = [*self.map_axes.images, *self.map_axes.collections]
        colour_bar([self.map_axes], self.scale, [self.whole])
        self.map_axes.set_autoscale_on(False)
        self.map_axes.set_title(caption(self.whole.fixed))
        (self.marker,) = self.map_axes.plot([], [], "+", color="black", markersize=14, zorder=5)

    def paint(self, slab: Slab) -> None:
        heat_map(self.map_axes, slab, self.scale)
        self.map_axes.set_box_aspect(None)
        for image in self.map_axes.images:
            image.set_mouseover(False)  # the toolbar would show its colour's channels

    def pixel(self, x: float, y: float) -> tuple[int, ...]:
        return tuple(
            int(np.abs(coord - at).argmin()) for coord, at in zip(self.shown.coords, (x, y), strict=True)
        )

    def describe_pixel(self, x: float, y: float) -> str:
        place = dict(zip(self.axis_names, (x, y), strict=True))
        return describe(place | {self.name: self.shown.values[self.pixel(x, y)]})

    def view(self) -> View:
        (left, right), (bottom, top) = sorted(self.map_axes.get_xlim()), sorted(self.map_axes.get_ylim())
        return (left, right), (bottom, top)

    def evened(self, rows: Any) -> Any:
        """A row of values for each axis, in the scale in which its pixels are evenly spaced."""
        return np.log(rows, out=np.array(rows, float), where=self.is_log)

    def unevened(self, rows: Any) -> Any:
        return np.exp(rows, out=np.array(rows, float), where=self.is_log)

    def on_click(self, event: Event) -> None:
        toolbar = self.figure.canvas.toolbar
        if (
            not isinstance(event, MouseEvent)
            or event.inaxes is not self.map_axes
            or (toolbar and toolbar.mode)
        ):
            return
        if event.button == MouseButton.LEFT and event.xdata is not None and event.ydata is not None:
            self.pick(event.xdata, event.ydata)

    def on_wheel(self, event: Event) -> None:
        if isinstance(event, MouseEvent) and event.inaxes is self.map_axes:
            centre, view = self.evened([[event.xdata], [event.ydata]]), self.evened(self.view())
            if (toolbar := self.figure.canvas.toolbar) is not None:
                toolbar.push_current()
            self.map_axes.axis(tuple(self.unevened(centre + (view - centre) / WHEEL_ZOOM**event.step).flat))
            self.figure.canvas.draw_idle()

    def on_close(self, _: Event) -> None:
        self.closed = True
        self.timer.stop()

    def study_of(self, slab: Slab) -> dict[str, Any]:
        """The study with the axes of these pixels."""
        drawn = {
            dim: {"name": dim, "values": coord, "scale": "log" if is_log else "linear"}
            for dim, coord, (is_log,) in zip(slab.dims, slab.coords, self.is_log, strict=True)
        }
        return (
            self.study
            if slab is self.whole
            else self.study | {"axis": [drawn.get(axis["name"], axis) for axis in self.study["axis"]]}
        )

    def pick(self, x: float, y: float) -> None:
        """Shows the orbit behind the pixel nearest to this point."""
        nearest = zip(self.axis_names, self.shown.coords, self.pixel(x, y), strict=True)
        self.point = {dim: float(coord[index]) for dim, coord, index in nearest}
        self.marker.set_data(*([value] for value in self.point.values()))
        self.message.set_text(f"{describe(self.point)}: computing")
        self.figure.canvas.draw_idle()
        at = self.pins | self.runs | self.point
        self.clicking = self.workers.submit(
            jobs.orbit, self.study_of(self.shown), at=at, progress=self.watch_click, **self.options
        )

    def watch_click(self, *_: object) -> None:
        if self.closed:
            raise Superseded

    def compute(self, view: View) -> Slab:
        def watch(done: float, total: float, _: str) -> None:
            if self.closed or view != self.wanted:
                raise Superseded
            self.share_done = done / total

        centres = tuple(
            (np.exp if is_log else np.asarray)(low + (np.arange(count) + 0.5) * (high - low) / count)
            for (low, high), count, (is_log,) in zip(self.evened(view), self.counts, self.is_log, strict=True)
        )
        study = self.study_of(replace(self.whole, coords=centres))
        keys: dict[str, Any] = {} if self.name.startswith("frozen") else {"run.frozen_drive": []}
        keys["run.refine"] = 0  # one zooms in to see what lies between the corners
        found = jobs.map(
            study, at=self.pins, set=keys, datasets=self.datasets, progress=watch, **self.options
        )
        return Result(found, None).slab(self.name, self.fixed)

    def poll(self) -> None:
        """Starts on a view once it has come to rest, and draws what is ready."""
        view = self.view()
        if view == self.seen != self.wanted:
            self.wanted, self.share_done = view, 0
            self.zooming = None if view == self.home else self.workers.submit(self.compute, view)
            if self.zooming is None:
                self.show_map(self.whole)
        self.seen = view
        zooming, clicking = self.zooming, self.clicking
        try:
            with drawing_with({}):
                if zooming is not None and zooming.done():
                    self.zooming = None
                    self.show_map(zooming.result())
                elif zooming is not None:
                    self.map_axes.set_title(f"computing this view: {self.share_done:.0%}")
                if clicking is not None and clicking.done():
                    self.clicking = None
                    self.show_orbit(clicking.result())
        except (ValueError, RuntimeError) as error:
            self.message.set_text(str(error))
        if zooming is not None or clicking is not None:
            self.figure.canvas.draw_idle()

    def wait(self) -> None:
        """Finishes and draws all that was asked for. It stands in for the window's own loop."""
        for _ in range(2):
            self.poll()
        wait([job for job in (self.zooming, self.clicking) if job is not None])
        self.poll()

    def show_map(self, slab: Slab) -> None:
        for artist in [*self.map_axes.images, *self.map_axes.collections]:
            if artist not in self.backdrop:
                artist.remove()
        if slab is not self.whole:
            self.paint(slab)
        self.shown = slab
        self.map_axes.set_title(caption(self.whole.fixed))
        self.figure.canvas.draw_idle()

    def show_orbit(self, orbit: Any) -> None:
        self.orbit = orbit
        cell = Result(orbit, None)
        self.series.clear()
        self.portrait.clear()
        draw_orbit(self.series, self.portrait, states_at(cell, {}), variable_names(cell))
        self.message.set_text(f"{describe(self.point)}\n{spectra_text(cell)}")


def explore(
    map: Source,
    dataset: str = "",
    slices: Mapping[str, float] | None = None,
    device: str | None = None,
    threads: int | None = None,
) -> Explorer:
    """Opens a map, from a file or a Dataset, in a matplotlib figure.

    A click shows the orbit and the spectra behind a pixel, and zooming computes the view again. In a
    notebook, run `%matplotlib widget` first.
    """
    return Explorer(map, dataset, slices or {}, {"device": device, "threads": threads})


def main(map: str, *, dataset: str, slices: list[str], device: str, threads: int) -> int:
    try:
        explorer = explore(map, dataset, parse_slices(slices), device, threads or None)
        if explorer.figure.canvas.required_interactive_framework is None:
            raise PlotError(
                "no window can be opened. It needs a display, and Tk or Qt for Python, such as python3-tk."
            )
    except (PlotError, InputError) as error:
        print(f"weightscape: error: {error}", file=sys.stderr)
        return 2
    plt.show()
    return 0
