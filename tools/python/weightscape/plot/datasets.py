"""Any dataset, as a heat map or as curves."""

import math
from dataclasses import dataclass, replace

import numpy as np

from weightscape.plot.panels import LOGARITHMIC, SIGNED, colour_bar, curve, heat_map, scale_for
from weightscape.plot.result import Floats, PlotError, Result, Slab
from weightscape.plot.sheet import Sheet
from weightscape.plot.words import caption, describe, label_of, literal

MOST_CURVES = 12


@dataclass(frozen=True)
class Request:
    results: list[Result]
    slices: dict[str, float]

    @property
    def only(self) -> Result:
        if len(self.results) > 1:
            raise PlotError("only curves can be overlaid. Give one file, or --slice all axes but one.")
        return self.results[0]

    def view(self, result: Result, axes: list[str], most: int = 2) -> tuple[list[str], dict[str, int]]:
        """Some of the axes to draw, and an index for every other. An ensemble's samples are neither.

        An axis beyond those is cut at the study's [parameters], or else in its middle.
        """
        fixed = {dim: result.nearest(dim, value) for dim, value in self.slices.items()}
        axes = [dim for dim in axes if dim != "sample" or not result.is_ensemble]
        free = [dim for dim in axes if dim not in fixed and result.size(dim) > 1][:most]
        for dim in axes:
            if dim in fixed or dim in free:
                continue
            values = result.coordinates(dim)
            wanted = result.description.parameters.get(dim, values[len(values) // 2])
            fixed[dim] = result.nearest(dim, min(max(wanted, values.min()), values.max()))
        return free, fixed


def lines_of(slab: Slab) -> list[Slab]:
    """One line for each value of every dimension after the first."""
    if len(slab.dims) == 1:
        return [slab]
    parts = slab.along(slab.dims[-1])[:: -1 if slab.dims[-1] == "direction" else 1]
    return [line for part in parts for line in lines_of(part)][:MOST_CURVES]


def wilson_band(shares: Floats, samples: int) -> tuple[Floats, Floats]:
    """Two standard errors of a probability, which still means something at 0 and 1."""
    centre = (shares * samples + 2) / (samples + 4)
    reach = 2 * np.sqrt(samples * shares * (1 - shares) + 1) / (samples + 4)
    return centre - reach, centre + reach


def add_curves(sheet: Sheet, panel: int, request: Request, name: str) -> None:
    """The dataset of every result, along its first free axis, with its uncertainty as a band."""
    axes = sheet.axes[panel]
    for number, result in enumerate(request.results):
        free, fixed = request.view(result, result.axes or result.dims(name))
        lines = lines_of(result.slab(name, fixed))
        bands: list[tuple[Floats, Floats] | None] = [None] * len(lines)
        if f"{name}_error" in result:
            errors = lines_of(result.slab(f"{name}_error", fixed))
            bands = [
                (x.values - 2 * e.values, x.values + 2 * e.values) for x, e in zip(lines, errors, strict=True)
            ]
            sheet.slabs += errors
            if name.endswith(("_rate", "_accuracy")):
                bands = [band and (band[0].clip(0, 1), band[1].clip(0, 1)) for band in bands]
        elif name == "chaotic_share" and result.is_ensemble and "sample" not in fixed:
            bands = [wilson_band(line.values, result.size("sample")) for line in lines]
        elif name == "measured_capacity" and "capacity_low" in result and "capacity_high" in result:
            lows, highs = (lines_of(result.slab(bound, fixed)) for bound in ("capacity_low", "capacity_high"))
            bands = [(low.values, high.values) for low, high in zip(lows, highs, strict=True)]
            sheet.slabs += lows + highs
        if sheet.slabs and lines[0].dims != sheet.slabs[0].dims:
            raise PlotError(
                f"{result.path}: its axis is {free[0]}, so it cannot share a figure with the others."
            )
        for line, band in zip(lines, bands, strict=True):
            own = describe(
                {dim: value for dim, value in line.fixed.items() if dim not in fixed and result.size(dim) > 1}
            )
            parts = [literal(str(result.path)) if len(request.results) > 1 else "", own]
            # matplotlib hides a label that starts with an underscore.
            label = "\N{ZERO WIDTH SPACE}" + ", ".join(filter(None, parts)) if any(parts) else ""
            curve(axes, line, label, band, ["-", "--", ":", "-."][number % 4])
        sheet.slabs += lines
        sheet.fixed = {dim: value for dim, value in lines[0].fixed.items() if dim in fixed}
        axes.set_ylabel(label_of(replace(lines[0], fixed=sheet.fixed)))
    if name in LOGARITHMIC and (lines[0].values > 0).any():
        axes.set_yscale("log")
    if name in SIGNED:
        axes.axhline(0, color="0.3", linewidth=0.6, zorder=0)
    if axes.get_legend_handles_labels()[0] and (panel == 0 or result.kind in ("map", "orbit")):
        axes.legend()


def heat_maps(slabs: list[Slab]) -> Sheet:
    columns = 3 if len(slabs) == 3 else min(len(slabs), 2)
    sheet = Sheet(math.ceil(len(slabs) / columns), columns, (4.6, 4.2) if len(slabs) == 1 else (4.2, 3.3))
    shared = {
        dim: value
        for dim, value in slabs[0].fixed.items()
        if all(slab.fixed.get(dim) == value for slab in slabs)
    }
    for axes, slab in zip(sheet.axes, slabs, strict=False):
        # A prediction shares its scale with what it predicts.
        scale = scale_for(
            [
                other
                for other in slabs
                if other.name.removeprefix("predicted_") == slab.name.removeprefix("predicted_")
            ]
        )
        heat_map(axes, slab, scale)
        colour_bar([axes], scale, [slab])
        axes.set_title(caption({dim: value for dim, value in slab.fixed.items() if dim not in shared}))
    sheet.slabs = slabs
    sheet.fixed = shared
    return sheet


def dataset_sheet(request: Request, *names: str) -> Sheet:
    """A panel for each, and for each direction of a continuation if they are heat maps."""
    result = request.results[0]
    dims = result.dims(names[0])
    free, fixed = request.view(result, result.axes or dims)
    if not free:
        raise PlotError(
            f"'{names[0]}' has no axis left to draw along. Remove a --slice, or use `weightscape spectrum`."
        )
    if len(free) == 1 or result.kind == "capacity":
        sheet = Sheet(len(names), 1, (5.4, 3.3 if len(names) == 1 else 2.7))
        for panel, name in enumerate(names):
            add_curves(sheet, panel, request, name)
        return sheet
    slabs = []
    for name in names:
        spare = {
            dim: 0
            for dim in result.dims(name)
            if dim not in free and (dim not in result.axes or dim in fixed)
        }
        both_ways = "direction" in spare and "direction" not in fixed
        for way in [{"direction": 0}, {"direction": 1}] if both_ways else [{}]:
            slabs.append(request.only.slab(name, spare | fixed | way))
    return heat_maps(slabs)
