"""What `weightscape plot` hands over to."""

import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Unpack

from matplotlib.figure import Figure

from weightscape.plot.datasets import Request
from weightscape.plot.description import Description
from weightscape.plot.difference import difference_sheet
from weightscape.plot.look import Look, drawing_with, parse_look
from weightscape.plot.maps import chosen_sheet, map_sheet
from weightscape.plot.memory import bank_sheet, capacity_sheet, recall_sheet, storage_sheet
from weightscape.plot.orbits import orbit_sheet, spectrum_sheet
from weightscape.plot.result import PlotError, Result, Source
from weightscape.plot.sheet import FORMATS, Sheet
from weightscape.plot.surveys import points_sheet
from weightscape.plot.words import as_slices

MOST_PIXELS = 2048
SHEETS: dict[str, Callable[[Request], Sheet]] = {
    "map": map_sheet,
    "orbit": orbit_sheet,
    "spectrum": spectrum_sheet,
    "storage-set": storage_sheet,
    "bank": bank_sheet,
    "recall": recall_sheet,
    "capacity": capacity_sheet,
}


def parse_slice(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), float({"up": "1", "down": "-1"}.get(value.strip(), value))
    except ValueError:
        raise PlotError(f"--slice {text}: write it as NAME=VALUE, such as p1=0.5.") from None


def parse_slices(lists: list[str]) -> dict[str, float]:
    return dict(parse_slice(part) for text in lists for part in text.split(","))


def make_sheet(results: list[Result], dataset: str, slices: Mapping[str, float], difference: bool) -> Sheet:
    if len({result.kind for result in results}) > 1:
        raise PlotError("the files hold different kinds of result, which cannot share a figure.")
    if not dataset and results[0].kind not in SHEETS:
        raise PlotError(f"{results[0].path}: a result of the kind '{results[0].kind}' has no figure.")
    request = Request(results, dict(slices))
    if difference:
        return difference_sheet(request, dataset or "lyapunov")
    if results[0].has_points and results[0].kind == "map":
        return points_sheet(request, dataset)
    return chosen_sheet(request, dataset) if dataset else SHEETS[results[0].kind](request)


def figure(
    results: "Source | list[Source] | tuple[Source, ...]",
    dataset: str = "",
    slices: Mapping[str, float] | None = None,
    title: str = "",
    *,
    difference: bool = False,
    **look: Unpack[Look],
) -> Figure:
    """What `weightscape plot` draws, for files or Datasets, with its options and your matplotlib settings.

    `slices` fixes dimensions as --slice does. With `axes` it draws into those, and returns their figure.
    """
    sources = results if isinstance(results, list | tuple) else [results]
    with drawing_with(look):
        sheet = make_sheet(
            [Result(source, MOST_PIXELS) for source in sources], dataset, slices or {}, difference
        )
        sheet.finish(title)
    drawn: Figure = sheet.figure
    return drawn


def main(
    output: str,
    *files: str,
    dataset: str,
    slices: list[str],
    title: str,
    dpi: int,
    difference: bool,
    look: dict[str, str],
    as_json: bool,
    quiet: bool,
) -> int:
    """In `files`, each path is followed by the program's description of that result."""
    path = Path(output)
    try:
        if path.suffix.lower() not in FORMATS:
            raise PlotError(f"{path}: the output must end in one of {', '.join(FORMATS)}.")
        results = [
            Result(
                name, MOST_PIXELS, path.suffix.lower() == ".csv", Description.from_json(str(Path(name)), text)
            )
            for name, text in zip(files[::2], files[1::2], strict=True)
        ]
        with drawing_with(parse_look(look)):
            sheet = make_sheet(results, dataset, parse_slices(slices), difference)
            if path.suffix.lower() != ".csv":
                sheet.finish(title)
            sheet.save(path, dpi)
    except (PlotError, OSError) as error:
        print(f"weightscape: error: {error}", file=sys.stderr)
        return 2 if isinstance(error, PlotError) else 1
    datasets = list(dict.fromkeys(slab.name for slab in sheet.slabs))
    if as_json:
        print(json.dumps({"file": str(path), "datasets": datasets, "slice": as_slices(sheet.fixed)}))
    elif not quiet:
        print(f"{path}: {', '.join(datasets)}" + (f" at {as_slices(sheet.fixed)}" if sheet.fixed else ""))
    return 0
