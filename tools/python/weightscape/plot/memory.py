"""The figures of storage sets, banks, recalls and capacities."""

from dataclasses import replace

import numpy as np
from matplotlib import colormaps
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from weightscape.plot.datasets import Request, add_curves, dataset_sheet
from weightscape.plot.maps import paper_sheet
from weightscape.plot.result import PlotError, Result, Slab
from weightscape.plot.sheet import Sheet
from weightscape.plot.words import literal

SET_COLOUR, BOX_COLOUR = "#1f8fdb", "#e69f00"
MOST_DOTS = 20000
MOST_TRACES, MOST_TRACED_PATTERNS, MOST_NAMED = 4, 12, 12


def storage_sheet(request: Request) -> Sheet:
    """The set and its box over the paper's panels. Further axes are cut through the middle of the box."""
    result = request.only
    box = dict(zip(result.axes, zip(result.array("low"), result.array("high"), strict=True), strict=True))
    has_box = result.array("volume") > 0
    spare = [dim for dim in result.axes if dim not in request.slices][2:] if has_box else []
    request = replace(request, slices={dim: sum(box[dim]) / 2 for dim in spare} | request.slices)
    free, fixed = request.view(result, result.axes)
    if len(free) < 2 or "positive_count" not in result:
        sheet = dataset_sheet(request, "storable")
        if has_box and len(free) == 1:
            sheet.keys.append(sheet.axes[0].axvspan(*box[free[0]], color=BOX_COLOUR, alpha=0.3, label="box"))
        return sheet

    sheet = paper_sheet(result, fixed)
    storable = result.slab("storable", fixed)
    in_slice = has_box and all(box[dim][0] <= value <= box[dim][1] for dim, value in storable.fixed.items())
    (left, right), (top, bottom) = (box[dim] for dim in free)
    for axes in sheet.axes[: len(sheet.slabs)]:
        limits = axes.axis()
        if storable.values.any():
            axes.contourf(*storable.coords, storable.values.T, [0.5, 1.5], colors="none", hatches=["/"]).set(
                edgecolor=SET_COLOUR, linewidth=0
            )
        if storable.values.any() and not storable.values.all():
            axes.contour(*storable.coords, storable.values.T, [0.5], colors=SET_COLOUR, linewidths=0.5)
        if in_slice:
            outline = Rectangle((left, top), right - left, bottom - top, fill=False, clip_on=False, zorder=5)
            axes.add_patch(outline).set(edgecolor=BOX_COLOUR, linewidth=1.6)
        axes.axis(limits)
    sheet.keys.append(
        Patch(
            fill=False,
            edgecolor=SET_COLOUR,
            hatch="///",
            label="storable" + " (none)" * (not storable.values.any()),
        )
    )
    if in_slice:
        sheet.keys.append(Patch(fill=False, edgecolor=BOX_COLOUR, linewidth=1.6, label="largest box"))
    sheet.slabs.append(storable)
    return sheet


def learnt_sheet(result: Result) -> Sheet:
    """The clusters along the first two inputs, and how the units were committed."""
    inputs = result.labels("input", slice(2))
    stride = max(1, result.size("pattern") // MOST_DOTS)
    patterns, assignment = result.file["patterns"][::stride, :2].T, result.file["assignment"][::stride]
    prototypes = result.file["prototypes"][:, :2].T
    sheet = Sheet(1, 2, (3.8, 3.6))
    clusters, growth = sheet.axes
    if len(inputs) == 1:
        patterns, prototypes = [patterns[0], assignment], [prototypes[0], result.array("unit")]
    colours = np.where(assignment[:, None] < 0, (0.8, 0.8, 0.8, 1), colormaps["tab10"](assignment % 10))
    clusters.scatter(
        patterns[0],
        patterns[1],
        s=np.clip(3000 / len(assignment), 1, 12),
        c=colours,
        linewidths=0,
        rasterized=True,
    )
    clusters.plot(*prototypes, "k+", markersize=7, label="prototype")
    clusters.set(xlabel=inputs[0], ylabel=[*inputs, "unit"][1], title="patterns, coloured by their unit")
    sheet.keys.append(clusters.lines[0])

    committed = result.slab("committed_at", {})
    times = np.sort(result.array("committed_at")) + 1
    steps = np.concatenate([[0], times[times > 0], np.ravel(result.attrs["presentations"])])
    growth.step(steps, np.searchsorted(times, steps, side="right"), where="post")
    growth.set(xlabel="presentations", ylabel="units", xscale="symlog", xlim=(0, steps[-1]), ylim=(0, None))
    growth.yaxis.set_major_locator(MaxNLocator(integer=True))
    sheet.slabs = [committed, result.slab("assignment", {})]
    return sheet


def bank_sheet(request: Request) -> Sheet:
    """The prototypes along the first two inputs, coloured by tolerance."""
    result = request.only
    if "assignment" in result:
        return learnt_sheet(result)
    inputs = result.labels("input", slice(2))
    if result.size("unit") == 0:
        raise PlotError(f"{result.path}: the bank is empty.")
    tolerance = result.slab("tolerance", {})
    places = [
        replace(result.slab("prototypes", {"input": i}), name=name, fixed={}) for i, name in enumerate(inputs)
    ]
    columns = [place.values for place in places]
    sheet = Sheet(1, 1, (4.6, 4.2))
    axes = sheet.axes[0]
    height = columns[1] if len(inputs) == 2 else tolerance.values
    size = np.clip(20000 / len(height), 0.5, 30)
    dots = axes.scatter(
        columns[0],
        height,
        size,
        tolerance.values,
        cmap=sheet.look.get("cmap"),
        linewidths=0,
        rasterized=len(height) > 5000,
    )
    axes.set(xlabel=inputs[0], ylabel=[*inputs, "tolerance"][1])
    sheet.figure.colorbar(dots, ax=axes, label=literal(sheet.look.get("label", "tolerance")))
    dots.set_clim(sheet.look.get("limits", dots.get_clim()))
    if "label" in result and result.size("unit") <= MOST_NAMED:
        for label, x, y in zip(result.labels("label"), columns[0], height, strict=True):
            axes.annotate(literal(label), (x, y), xytext=(4, 4), textcoords="offset points")
    sheet.slabs = [*places, tolerance]
    return sheet


def trace_sheet(request: Request) -> Sheet:
    """Each unit's squared error through the first presentations, one after another."""
    result = request.only
    _, fixed = request.view(result, [])
    units = [fixed["unit"]] if "unit" in fixed else range(min(result.size("unit"), MOST_TRACES))
    first = fixed.get("pattern", 0)
    patterns = range(first, min(result.size("pattern"), first + MOST_TRACED_PATTERNS))
    period, source = result.size("step"), result.description
    sheet = Sheet(len(units), 1, (6.4, 2.0))
    for axes, unit in zip(sheet.axes, units, strict=True):
        values = np.concatenate(
            [result.read("trace", {"pattern": p, "unit": unit}, {}).values for p in patterns]
        )
        steps = np.linspace(0, len(patterns) * period, len(values) + 1)[1:] + first * period
        status = np.full(len(values), result.description.statuses["ok"], np.uint8)
        sheet.slabs.append(
            Slab(result.description, "trace", "", ("step",), (steps,), values, status, {"unit": unit})
        )
        axes.plot(steps, values, linewidth=0.8)
        if not source.has_filters:
            axes.axhline(result.file["tolerance"][unit] ** 2, color=BOX_COLOUR, linewidth=1)
        for end in range(
            (first * period) + source.presentation, patterns.stop * period + 1, source.presentation
        ):
            axes.axvspan(
                end - (1 - source.settling_share) * source.presentation,
                end,
                color="0.92",
                linewidth=0,
                zorder=0,
            )
        names = (
            result.labels("label", slice(first, patterns.stop))
            if "label" in result
            else [f"pattern {p}" for p in patterns]
        )
        axes.secondary_xaxis("top").set_ticks(
            [(p + 0.5) * period for p in patterns], list(map(literal, names))
        )
        name = result.labels("unit_label", slice(unit, unit + 1))[0] if "unit_label" in result else ""
        axes.set(
            xlabel="step",
            ylabel=f"{result.file['trace'].attrs['long_name']}, unit {literal(name) or unit}",
            xlim=(first * period, steps[-1]),
        )
        axes.set_yscale("log" if (values > 0).any() else "linear")
    sheet.keys = [Patch(color="0.92", label="steps that count")]
    if not source.has_filters:
        sheet.keys.insert(0, Patch(color=BOX_COLOUR, label="tolerance, squared"))
    return sheet


def recall_sheet(request: Request) -> Sheet:
    """The traces if there are any; else how the lowest errors are spread."""
    if "trace" in request.only and "tolerance" in request.only and request.only.size("unit") > 0:
        return trace_sheet(request)
    error, winner = (request.only.slab(name, {}) for name in ("best_error", "winner"))
    sheet = Sheet(1, 1, (5.4, 3.3))
    groups = [
        error.values[np.isfinite(error.values) & side] for side in (winner.values >= 0, winner.values < 0)
    ]
    sheet.axes[0].hist(
        groups, 50, stacked=True, color=[SET_COLOUR, BOX_COLOUR], label=["recognised", "no unit fired"]
    )
    sheet.axes[0].set(xlabel="lowest error", ylabel="patterns")
    sheet.axes[0].legend()
    sheet.slabs = [error, winner]
    return sheet


def capacity_bars(request: Request) -> Sheet:
    result = request.only
    _, fixed = request.view(result, result.axes)
    names = ["geometric_capacity", "measured_capacity", "firing_capacity", "capacity_low", "capacity_high"]
    has_chips = "capacity_by_yield" in result
    sheet = Sheet(1 + has_chips, 1, (5.4, 2.0))
    sheet.slabs = [result.slab(name, fixed) for name in names]
    *heights, low, high = (float(slab.values) for slab in sheet.slabs)
    axes = sheet.axes[0]
    bars = axes.barh(
        ["geometric\nestimate", "measured,\nby best unit", "measured,\nby winner"], heights, color="#9ecae1"
    )
    axes.bar_label(bars, fmt="{:,.0f}", label_type="center")
    axes.plot([low, high], [1.28, 1.28], color="black", marker="|")
    axes.set_xlabel("patterns")
    axes.invert_yaxis()
    sheet.fixed = sheet.slabs[0].fixed
    if has_chips:
        curve = result.slab("capacity_by_yield", fixed)
        sheet.slabs.append(curve)
        sheet.axes[1].step(
            np.append(0, curve.coords[0]), np.append(curve.values[0], curve.values), where="pre"
        )
        sheet.axes[1].set(
            xlabel="yield", ylabel=curve.label, xlim=(0, 1), ylim=(0, 1.1 * curve.values.max() or 1)
        )
    return sheet


def capacity_sheet(request: Request) -> Sheet:
    result = request.results[0]
    free, _ = request.view(result, result.axes)
    if not free:
        return capacity_bars(request)
    # The measured capacity depends on neither of these.
    rates_matter = free[0] in ("memory.tolerance", "memory.units")
    other = "bank_accuracy" if free[0] == "memory.units" else "geometric_capacity"
    names = ["miss_rate", "false_alarm_rate", other, "empty_share" if rates_matter else "measured_capacity"]
    names = [name for name in (names if rates_matter else names[::-1]) if name in result]
    sheet = Sheet(2, 2, (3.6, 2.8))
    for panel, name in enumerate(names):
        add_curves(sheet, panel, request, name)
        if name.endswith("capacity") and (sheet.slabs[-1].values > 0).any():
            sheet.axes[panel].set_yscale("log", nonpositive="mask")
    return sheet
