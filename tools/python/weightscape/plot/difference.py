"""The difference of two maps."""

from dataclasses import replace
from functools import reduce

import numpy as np

from weightscape.plot.classes import EXPONENTS
from weightscape.plot.datasets import Request, heat_maps
from weightscape.plot.panels import curve
from weightscape.plot.result import PlotError, Result, Slab
from weightscape.plot.sheet import Sheet
from weightscape.plot.words import RANKS, label_of

CLASSES = ("regime", "period", "status", "attractor")


def plane_of(request: Request, result: Result, name: str) -> Slab:
    free, fixed = request.view(result, result.axes)
    spare = {dim: 0 for dim in result.dims(name) if dim not in result.axes}
    if not free or result.has_points or result.kind != "map":
        raise PlotError(
            f"{result.path}: a difference needs maps over a grid, with an axis that is not sliced."
        )
    return result.part(name, spare | fixed, {})


def on_shared_cells(slabs: list[Slab]) -> list[Slab]:
    """Coordinates that differ by rounding alone count as the same."""
    if len({slab.dims for slab in slabs}) > 1:
        raise PlotError(
            f"the maps lie along different axes: {' and '.join(', '.join(one.dims) for one in slabs[:2])}."
        )
    places: list[list[np.ndarray]] = [[] for _ in slabs]
    for axis, dim in enumerate(slabs[0].dims):
        unit = 1e-12 * (np.abs(slabs[0].coords[axis]).max() or 1)
        rounded = [np.round(slab.coords[axis] / unit) for slab in slabs]
        shared = reduce(np.intersect1d, rounded)
        if len(shared) < 2:
            raise PlotError(f"the maps share fewer than two values of {dim}.")
        for own, coord in zip(places, rounded, strict=True):
            own.append(np.searchsorted(coord, shared))
    return [
        replace(
            slab,
            coords=tuple(coord[at] for coord, at in zip(slab.coords, own, strict=True)),
            values=slab.values[np.ix_(*own)],
            status=slab.status[np.ix_(*own)],
        )
        for slab, own in zip(slabs, places, strict=True)
    ]


def difference_sheet(request: Request, name: str) -> Sheet:
    """Exponents that agree within their errors give zero. Of classes it tells where they differ."""
    if len(request.results) != 2:
        raise PlotError("a difference needs exactly two results.")
    names = [name, f"{name}_error"][
        : 1 + (name in EXPONENTS and all(f"{name}_error" in one for one in request.results))
    ]
    first, second, *errors = on_shared_cells(
        [plane_of(request, result, one) for one in names for result in request.results]
    )
    same = first.values == second.values  # which two infinities are too
    with np.errstate(invalid="ignore"):
        values = np.where(same, 0, first.values - second.values)
    found = replace(
        first,
        name="differs" if name in CLASSES else "difference",
        label=name if name in CLASSES else f"difference in the {label_of(first)}",
        values=np.sign(np.abs(values)) if name in CLASSES else values,
        status=np.where(first.is_sound() & ~second.has_status("ok"), second.status, first.status),
        fixed={dim: value for dim, value in first.fixed.items() if dim not in RANKS},
    )
    reach = first.source.significant_errors * np.hypot(errors[0].values, errors[1].values) if errors else 0
    if len(found.dims) == 1:
        sheet = Sheet(1, 1, (5.4, 3.3))
        curve(sheet.axes[0], found, "", (found.values - reach, found.values + reach))
        sheet.axes[0].set_ylabel(found.label)
        sheet.fixed = found.fixed
    else:
        sheet = heat_maps([replace(found, values=np.where(np.abs(found.values) <= reach, 0, found.values))])
    sheet.slabs = [found]
    return sheet
