"""The figures of orbits: time series, portraits, bifurcation diagrams, and how exponents converge."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch

from weightscape.plot.datasets import Request, add_curves
from weightscape.plot.panels import name_axes, picture
from weightscape.plot.result import Floats, PlotError, Result, Slab
from weightscape.plot.sheet import Sheet
from weightscape.plot.words import RANKS, describe

SERIES_STEPS, MOST_NEURONS, MOST_EXPONENTS = 120, 4, 6
SERIES_SAMPLES, MOST_DOTS = 1500, 200_000
DENSITY_ROWS, MOST_COLUMNS, STATES_AT_ONCE = 600, 2048, 1 << 22
RUNS = ("start", "direction")


def states_at(result: Result, fixed: dict[str, int]) -> Slab:
    """One cell's states in order, as (run, time, neuron) even if it has one run."""
    dims = result.dims("state")
    runs = [dim for dim in RUNS if dim in dims and dim not in fixed]
    steps = min(result.size("time"), MOST_DOTS)
    at: dict[str, int | slice] = {**fixed, "time": slice(steps), "neuron": slice(None)}
    values, status = result.values_at("state", at)
    # A run that diverged keeps its states from before, and these are sound.
    status = np.where(np.isnan(values), status, result.description.statuses["ok"])
    shape = (-1, steps, result.size("neuron"))
    coords = (
        result.coordinates(runs[0]) if runs else np.zeros(1),
        result.coordinates("time", slice(steps)),
        result.coordinates("neuron"),
    )
    place = {
        dim: float(result.coordinates(dim)[i]) for dim, i in fixed.items() if dim in dims and dim != "neuron"
    }
    return Slab(
        result.description,
        "state",
        "state",
        (runs[0] if runs else "run", "time", "neuron"),
        coords,
        values.reshape(shape),
        status.reshape(shape).astype(np.uint8),
        place,
    )


def variable_names(result: Result) -> list[str]:
    """For an axis or a key. A name has only letters, digits and _, so it is never read as TeX."""
    return [f"$x_{{{name}}}$" if name.isdigit() else name for name in result.labels("neuron")]


def broken_at_wraps(values: Floats) -> Floats:
    """An angle jumps across its whole range, where a line must not be drawn."""
    jumps = np.abs(np.diff(values, prepend=values[0])) > 0.8 * (np.nanmax(values) - np.nanmin(values))
    return np.where(jumps, np.nan, values)


def draw_orbit(series: Axes, portrait: Axes, states: Slab, names: list[str], first: int = 0) -> None:
    """The first run's time series, and every run's portrait, from neuron `first` on."""
    neurons, is_flow = states.values.shape[2], states.source.is_flow
    shown = SERIES_SAMPLES if is_flow else SERIES_STEPS
    for neuron in range(first, min(neurons, first + MOST_NEURONS)):
        series.plot(
            states.coords[1][:shown],
            states.values[0, :shown, neuron],
            "-" if is_flow else ".-",
            linewidth=0.6,
            markersize=2.5,
            label=names[neuron],
        )
    series.set(xlabel="time" if is_flow else "step", ylabel="state")
    series.legend(ncols=MOST_NEURONS, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    second = (first + 1) % neurons
    for run in states.values:
        x, y = (run[:, first], run[:, second]) if neurons > 1 else (run[:-1, 0], run[1:, 0])
        few = len(np.unique(x.round(4))) <= 64
        if is_flow and not few:
            portrait.plot(broken_at_wraps(x), broken_at_wraps(y), linewidth=0.3, rasterized=True)
        else:
            portrait.plot(x, y, ".", markersize=6 if few else 1.2, markeredgewidth=0, rasterized=True)
    portrait.set(xlabel=f"{names[first]}(t)", ylabel=names[second] + ("(t)" if neurons > 1 else "(t+1)"))
    if np.isnan(states.values).all():
        reasons = {"pending": "is still pending", "stiff": "is too stiff"}
        why = next(
            (words for status, words in reasons.items() if states.has_status(status).all()), "diverged"
        )
        portrait.text(0.5, 0.5, f"the orbit {why}", ha="center", transform=portrait.transAxes)


def densities(result: Result, name: str, axis: str, fixed: dict[str, int]) -> Slab:
    """The share of a cell's states or peaks in each bin, as (axis, direction, state). Starts are pooled."""
    dims = result.dims(name)
    length = result.size("peak" if name == "peaks" else "time")
    stride = -(-result.size(axis) // MOST_COLUMNS)
    positions = result.coordinates(axis, slice(None, None, stride))
    split = "direction" in dims and "direction" not in fixed
    directions = result.coordinates("direction") if split else np.zeros(1)
    each = length * (result.size("start") if "start" in dims else 2)
    at_once = max(1, STATES_AT_ONCE // each) * stride

    def read(first: int) -> Floats:
        values, status = result.values_at(name, {**fixed, axis: slice(first, first + at_once, stride)})
        if name == "peaks":
            values[status == result.description.statuses["diverged"]] = np.nan
        return values.reshape(len(values), len(directions), -1)

    # An orbit on its way to infinity must not set the scale, so one that ends in NaN is left out.
    def bounded(first: int) -> Floats:
        values = read(first).reshape(-1, length)
        return np.asarray(values[np.isfinite(values if name == "peaks" else values[:, -1])])

    def count(run: Floats) -> int:
        return max(1, int(np.count_nonzero(~np.isnan(run)))) if name == "peaks" else run.size

    parts = range(0, result.size(axis), at_once)
    ends = [end for part in map(bounded, parts) if part.size for end in (part.min(), part.max())] or [0.0]
    margin = 0.02 * (max(ends) - min(ends)) or 0.5
    bins = np.linspace(min(ends) - margin, max(ends) + margin, DENSITY_ROWS + 1)
    shares = np.array(
        [
            [np.histogram(run, DENSITY_ROWS, (bins[0], bins[-1]))[0] / count(run) for run in cell]
            for first in parts
            for cell in read(first)
        ]
    )
    order = np.argsort(positions, kind="stable")
    place = {dim: float(result.coordinates(dim)[index]) for dim, index in fixed.items() if dim in dims}
    coords = (positions[order], directions, (bins[1:] + bins[:-1]) / 2)
    return Slab(
        result.description,
        "density",
        "share of peaks" if name == "peaks" else "share of states",
        (axis, "direction", "state"),
        coords,
        shares[order],
        np.full(shares.shape, result.description.statuses["ok"], np.uint8),
        place,
    )


def bifurcation_sheet(request: Request, axis: str, fixed: dict[str, int]) -> Sheet:
    result = request.only
    neuron = fixed.get("neuron", result.description.observed)
    of_peaks = "peaks" in result and neuron == result.description.observed
    slab = densities(result, "peaks" if of_peaks else "state", axis, fixed | {"neuron": neuron})
    spectra = "lyapunov" in result
    sheet = Sheet(1 + spectra, 1, (6.4, 2.7), heights=[2, 1][: 1 + spectra])
    layers = slab.along("direction")
    for layer, colour in zip(layers, ["black"] if len(layers) == 1 else ["C0", "C1"], strict=True):
        # Each column is shaded by its own typical density, so that a cycle and a wide band both show.
        typical = 1 / np.maximum(1, np.count_nonzero(layer.values, axis=1, keepdims=True))
        ink = np.zeros((*layer.values.T.shape, 4))
        ink[..., :3] = to_rgb(colour)
        ink[..., 3] = np.sqrt(np.minimum(1, layer.values / typical * np.maximum(0.3, 30 * typical))).T
        ink[1:, :, 3] = np.maximum(
            ink[1:, :, 3], ink[:-1, :, 3] * (typical.T > 0.03)
        )  # or a thin line could vanish
        picture(sheet.axes[0], layer, ink, "antialiased")
        if len(layers) > 1:
            sheet.keys.append(Patch(color=colour, label=describe({"direction": layer.fixed["direction"]})))
    name_axes(sheet.axes[0], slab.source, axis)
    sheet.axes[0].set_ylabel(("maxima of " if of_peaks else "") + variable_names(result)[neuron])
    if spectra:
        add_curves(sheet, 1, request, "lyapunov")
        sheet.axes[1].sharex(sheet.axes[0])
        sheet.axes[1].set_ylabel("exponents")
        sheet.axes[0].label_outer()
    sheet.slabs += layers if len(layers) > 1 else [replace(layers[0], fixed=slab.fixed)]
    sheet.fixed = {dim: value for dim, value in slab.fixed.items() if dim != "neuron"}
    return sheet


def orbit_sheet(request: Request) -> Sheet:
    result = request.only
    result.dims("state")
    if result.has_points and "point" not in request.slices:
        raise PlotError("Its points lie along no axis. Choose one with --slice point=K.")
    free, fixed = request.view(result, result.axes, most=1)
    fixed = ({"sample": 0} if result.is_ensemble else {}) | fixed
    if free:
        return bifurcation_sheet(
            Request(
                [result],
                request.slices | {dim: float(result.coordinates(dim)[i]) for dim, i in fixed.items()},
            ),
            free[0],
            fixed,
        )
    sheet = Sheet(1, 2, (3.9, 3.2))
    states = states_at(result, fixed)
    draw_orbit(sheet.axes[0], sheet.axes[1], states, variable_names(result), first=fixed.get("neuron", 0))
    sheet.slabs = [
        states if len(states.values) > 1 else replace(states.along(states.dims[0])[0], fixed=states.fixed)
    ]
    sheet.fixed = states.fixed
    return sheet


def spectrum_sheet(request: Request) -> Sheet:
    """Each exponent's mean so far, and the distribution of its finite-time values."""
    result = request.only
    names = [name for name in ("lyapunov", "conditional") if f"{name}_history" in result]
    if not names:
        raise PlotError("this spectrum has no history. Compute it with one.")
    _, fixed = request.view(result, [])
    fixed = {dim: 0 for dim in RUNS if dim in result} | fixed
    sheet = Sheet(len(names), 2, (3.7, 2.8))
    for row, name in enumerate(names):
        left, right = sheet.axes[2 * row : 2 * row + 2]
        history, windows = (
            result.slab(f"{name}_{part}", fixed, thin=False) for part in ("history", "finite_time")
        )
        lines = [slab.along(slab.dims[-1]) if len(slab.dims) > 1 else [slab] for slab in (history, windows)]
        for so_far, each in list(zip(*lines, strict=True))[:MOST_EXPONENTS]:
            own = describe({dim: value for dim, value in so_far.fixed.items() if dim in RANKS})
            (line,) = left.plot(so_far.coords[0], so_far.values, linewidth=1, label=own)
            values = each.values[np.isfinite(each.values)]
            if values.size and np.ptp(values) > 1e-9:
                right.hist(values, 40, density=True, histtype="stepfilled", alpha=0.6, color=line.get_color())
            elif values.size:
                right.axvline(values[0], color=line.get_color())
            sheet.slabs += [so_far, each]
        left.set(
            xscale="log",
            xlabel="time" if result.description.is_flow else "steps",
            ylabel=history.label,
        )
        left.legend()
        right.locator_params("x", nbins=5)
        right.set(xlabel=windows.label, ylabel="probability density")
    return sheet
