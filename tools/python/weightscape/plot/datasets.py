"""Any dataset, as a heat map or as curves."""

import tomllib
from dataclasses import dataclass

from weightscape.plot.panels import SIGNED, colour_bar, curve, heat_map, scale_for
from weightscape.plot.result import Floats, PlotError, Result, Slab
from weightscape.plot.sheet import Sheet, describe, literal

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

    def view(self, result: Result, axes: list[str]) -> tuple[list[str], dict[str, int]]:
        """Up to two of the axes to draw, and an index for every other.

        An axis beyond those is cut at the study's [parameters], or else in its middle.
        """
        fixed = {dim: result.nearest(dim, value) for dim, value in self.slices.items()}
        free = [dim for dim in axes if dim not in fixed and result.size(dim) > 1][:2]
        for dim in axes:
            if dim in fixed or dim in free:
                continue
            values = result.coordinates(dim)
            wanted = (
                tomllib.loads(result.attrs["study"]).get("parameters", {}).get(dim, values[len(values) // 2])
            )
            fixed[dim] = result.nearest(dim, min(max(wanted, values.min()), values.max()))
        return free, fixed


def lines_of(slab: Slab) -> list[Slab]:
    """One line for each value of every dimension after the first."""
    if len(slab.dims) == 1:
        return [slab]
    return [line for part in slab.along(slab.dims[-1]) for line in lines_of(part)][:MOST_CURVES]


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
        elif name == "measured_capacity" and "capacity_low" in result and "capacity_high" in result:
            lows, highs = (lines_of(result.slab(bound, fixed)) for bound in ("capacity_low", "capacity_high"))
            bands = [(low.values, high.values) for low, high in zip(lows, highs, strict=True)]
            sheet.slabs += lows + highs
        if sheet.slabs and lines[0].dims != sheet.slabs[0].dims:
            raise PlotError(
                f"{result.path}: its axis is {free[0]}, so it cannot share a figure with the others."
            )
        for line, band in zip(lines, bands, strict=True):
            own = describe({dim: value for dim, value in line.fixed.items() if dim not in fixed})
            parts = [literal(str(result.path)) if len(request.results) > 1 else "", own]
            # matplotlib hides a label that starts with an underscore.
            label = "\N{ZERO WIDTH SPACE}" + ", ".join(filter(None, parts)) if any(parts) else ""
            curve(axes, line, label, band, ["-", "--", ":", "-."][number % 4])
        sheet.slabs += lines
        sheet.caption = describe({dim: value for dim, value in lines[0].fixed.items() if dim in fixed})
        axes.set_ylabel(lines[0].label)
    if name in SIGNED:
        axes.axhline(0, color="0.3", linewidth=0.6, zorder=0)
    if axes.get_legend_handles_labels()[0] and (panel == 0 or result.kind == "map"):
        axes.legend()


def dataset_sheet(request: Request, name: str) -> Sheet:
    result = request.results[0]
    dims = result.dims(name)
    free, fixed = request.view(result, result.axes or dims)
    if not free:
        raise PlotError(
            f"'{name}' has no axis left to draw along. Remove a --slice, or use `weightscape spectrum`."
        )
    if len(free) == 1 or result.kind == "capacity":
        sheet = Sheet(1, 1, (5.4, 3.3))
        add_curves(sheet, 0, request, name)
        return sheet
    slab = request.only.slab(name, {dim: 0 for dim in dims if dim not in free} | fixed)
    sheet = Sheet(1, 1, (4.6, 4.2))
    scale = scale_for([slab])
    heat_map(sheet.axes[0], slab, scale)
    colour_bar(sheet.figure, sheet.axes, scale, [slab], slab.label)
    sheet.slabs.append(slab)
    sheet.caption = describe(slab.fixed)
    return sheet
