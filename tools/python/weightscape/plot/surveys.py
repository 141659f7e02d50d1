"""The figure of a map whose cells are points: Sobol's, or a table's."""

import math

import numpy as np

from weightscape.plot.classes import as_coloured
from weightscape.plot.datasets import Request
from weightscape.plot.panels import MARKS, SIGNED, colour_bar, marks, name_axes, scale_for
from weightscape.plot.result import PlotError, Slab
from weightscape.plot.sheet import Sheet
from weightscape.plot.words import number

BINS = 16
MOST_CURVES = 10


def points_sheet(request: Request, name: str = "") -> Sheet:
    """A dataset over the first two parameters, and the share that is chaotic along each parameter."""
    result = request.only
    axes = [axis for axis in result.description.study_axes if axis in result]
    if not axes:
        raise PlotError(f"{result.path}: it did not keep the values of its parameters.")
    name = name or (
        "lyapunov" if "lyapunov" in result else next(one for one in result.datasets() if one not in axes)
    )
    _, fixed = request.view(result, [])
    fixed = {dim: 0 for dim in result.dims(name) if dim not in result.axes} | fixed
    slab, *places = (result.slab(one, fixed, thin=False) for one in [name, *axes])
    sheet = Sheet(1, 2, (3.9, 3.3))
    sheet.slabs = [*places, slab]
    x, y = (places[0], places[1]) if len(places) > 1 else (places[0], slab)
    size, scale = float(np.clip(3e4 / len(slab.values), 0.3, 25)), scale_for([slab])
    dots = {"s": size, "linewidths": 0, "rasterized": True}
    sheet.axes[0].scatter(x.values, y.values, c=scale.to_rgba(as_coloured(slab).values), **dots)  # type: ignore[arg-type]
    for mark, cells in marks(slab).items():
        sheet.axes[0].scatter(x.values[cells], y.values[cells], color=MARKS[mark], **dots)  # type: ignore[arg-type]
    if name == "regime" or name in SIGNED:
        sheet.axes[0].set_facecolor("0.65")  # or the white dots of marginal points would vanish
    name_axes(sheet.axes[0], slab.source, x.name, y.name)
    colour_bar(sheet.axes[:1], scale, [slab])
    if "chaotic_share" in result:
        add_shares(sheet, places, result.slab("chaotic_share", fixed, thin=False))
    return sheet


def add_shares(sheet: Sheet, places: list[Slab], chaotic: Slab) -> None:
    sheet.slabs.append(chaotic)
    known = np.isfinite(chaotic.values)
    if not known.any():
        return
    for place in places[:MOST_CURVES]:
        low, high = np.nanmin(place.values), np.nanmax(place.values)
        along = (np.log if place.name in place.source.log_axes else np.asarray)(place.values[known])
        counts, _ = np.histogram(along, BINS)
        sums, _ = np.histogram(along, BINS, weights=chaotic.values[known])
        digits = 2 - math.floor(math.log10(low if place.name in place.source.log_axes else high - low or 1))
        first, last = (number(float(f"{round(end, digits) + 0:.3g}")) for end in (low, high))
        label = f"\N{ZERO WIDTH SPACE}{place.name}: {first} to {last}"
        centres = (np.arange(BINS) + 0.5) / BINS
        sheet.axes[1].plot(
            centres[counts > 0], sums[counts > 0] / counts[counts > 0], ".-", linewidth=1, label=label
        )
    sheet.axes[1].set(
        xlabel="place in the parameter's range", ylabel="probability of chaos", xlim=(0, 1), ylim=(0, None)
    )
    sheet.axes[1].legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=2, fontsize="x-small", borderaxespad=0
    )
