"""The figure of a sensitivity map."""

import math

from weightscape.plot.datasets import Request, dataset_sheet
from weightscape.plot.flows import FLOW_DATASETS, flow_sheet
from weightscape.plot.look import is_narrow
from weightscape.plot.panels import colour_bar, heat_map, scale_for
from weightscape.plot.result import PlotError, Result, Slab
from weightscape.plot.sheet import Sheet


def count_panels(result: Result, fixed: dict[str, int]) -> list[tuple[str, Slab]]:
    """The transmitter's count, and the response's: at each frozen level, or else as it is driven."""
    driven = "conditional_positive_count" in result or "frozen_positive_count" in result
    if "start" in result and "start" not in result.axes:
        fixed = {"start": 0} | fixed
    panels = [("transmitter" if driven else "network", result.slab("positive_count", fixed))]
    if "frozen_positive_count" in result:
        frozen = result.slab("frozen_positive_count", fixed)
        for slab in frozen.along("drive_level") if "drive_level" in frozen.dims else [frozen]:
            level = f"{slab.fixed['drive_level']:g}".replace("-", "\N{MINUS SIGN}")
            panels.append((f"drive held at {level}", slab))
    elif "conditional_positive_count" in result:
        panels.append(("response, driven", result.slab("conditional_positive_count", fixed)))
    return panels


def paper_sheet(result: Result, fixed: dict[str, int]) -> Sheet:
    """Black for no positive exponent. With frozen drives, y runs downwards as in Dogaru and Murgan."""
    panels = count_panels(result, fixed)
    columns = math.ceil(math.sqrt(len(panels)))
    sheet = Sheet(
        math.ceil(len(panels) / columns),
        columns,
        (3.1, 3.1) if len(panels) > 1 else (4.6, 4.2),
        least_width=1.5,
    )
    sheet.slabs = [slab for _, slab in panels]
    scale = scale_for(sheet.slabs)
    for number, (axes, (title, slab)) in enumerate(zip(sheet.axes, panels, strict=False)):
        heat_map(axes, slab, scale)
        axes.yaxis.set_inverted("frozen_positive_count" in result)
        if "size" in sheet.look:
            axes.label_outer()
        if len(panels) > 1:
            axes.set_title(f"({chr(ord('a') + number % 26)}) {title}", loc="left")
    colour_bar(
        sheet.axes,
        scale,
        sheet.slabs,
        "positive Lyapunov exponents",
        is_below=is_narrow() and len(panels) > 1,
    )
    sheet.fixed = sheet.slabs[0].fixed
    return sheet


# A map that has the first of a row is drawn by all of it.
SPECIAL_PANELS = [
    ("gali_time", "lyapunov"),
    ("least_angle", "lyapunov"),
    ("sync_error", "conditional", "sync_time", "predicted_sync_time"),
    ("attractor_count", "chaotic_share"),
    ("attractor",),
    ("mean_state", "lyapunov"),
    ("chaotic_share", "lyapunov"),
    ("steps", "lyapunov"),
    ("duration", "lyapunov"),
]


def is_flow_plane(request: Request) -> bool:
    """A flow with one run in each cell, of which two axes are free."""
    result = request.results[0]
    if (
        not result.description.is_flow
        or result.is_ensemble
        or any(name not in result for name in FLOW_DATASETS)
    ):
        return False
    return result.dims("period") == result.axes and len(request.view(result, result.axes)[0]) == 2


def chosen_sheet(request: Request, dataset: str) -> Sheet:
    if dataset != "paper":
        return dataset_sheet(request, dataset)
    free, fixed = request.view(request.only, request.only.axes)
    if len(free) < 2:
        raise PlotError("the paper's panels need a map with two axes that are not sliced.")
    return paper_sheet(request.only, fixed)


def map_sheet(request: Request) -> Sheet:
    result = request.results[0]
    free, fixed = request.view(result, result.axes)
    for names in SPECIAL_PANELS:
        kept = [
            name
            for name in names
            if all(name in each and name in each.datasets() for each in request.results)
        ]
        if names[0] in kept:
            return dataset_sheet(request, *kept)
    spectra = [name for name in ("lyapunov", "conditional") if all(name in each for each in request.results)]
    if is_flow_plane(request) and "exponent" not in fixed:
        return flow_sheet(request.only, fixed)
    if len(free) == 2 and spectra == ["lyapunov"] and "period" in result:
        spectra.append("period")
    if len(free) == 2 and not spectra and "positive_count" in result:
        return paper_sheet(request.only, fixed)
    return dataset_sheet(request, *spectra or result.datasets()[:1])
