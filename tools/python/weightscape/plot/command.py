"""What `weightscape plot` hands over to."""

import argparse
import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from weightscape.plot.datasets import Request, dataset_sheet
from weightscape.plot.maps import map_sheet
from weightscape.plot.memory import bank_sheet, capacity_sheet, recall_sheet, storage_sheet
from weightscape.plot.orbits import orbit_sheet, spectrum_sheet
from weightscape.plot.result import PlotError, Result, Source
from weightscape.plot.sheet import FORMATS, STYLE, Sheet
from weightscape.plot.surveys import sobol_sheet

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


def make_sheet(results: list[Result], dataset: str, slices: Mapping[str, float], title: str) -> Sheet:
    if len({result.kind for result in results}) > 1:
        raise PlotError("the files hold different kinds of result, which cannot share a figure.")
    request = Request(results, dict(slices))
    if results[0].is_sobol and results[0].kind == "map":
        sheet = sobol_sheet(request, dataset)
    else:
        sheet = dataset_sheet(request, dataset) if dataset else SHEETS[results[0].kind](request)
    sheet.finish(title)
    return sheet


def figure(
    results: "Source | list[Source] | tuple[Source, ...]",
    dataset: str = "",
    slices: Mapping[str, float] | None = None,
    title: str = "",
) -> Figure:
    """What `weightscape plot` draws, for files or Datasets. `slices` fixes dimensions as --slice does."""
    sources = results if isinstance(results, list | tuple) else [results]
    with matplotlib.rc_context(STYLE):
        return make_sheet(
            [Result(source, MOST_PIXELS) for source in sources], dataset, slices or {}, title
        ).figure


def draw(options: argparse.Namespace) -> Sheet:
    output: Path = options.output
    if output.suffix.lower() not in FORMATS:
        raise PlotError(f"{output}: the output must end in one of {', '.join(FORMATS)}.")
    if output.exists() and not (options.force and output.is_file()):
        raise PlotError(f"{output}: the file exists. Choose another output, or add --force to replace it.")
    results = [Result(path, MOST_PIXELS, outline=output.suffix.lower() == ".csv") for path in options.results]
    with matplotlib.rc_context(STYLE):
        sheet = make_sheet(results, options.dataset, parse_slices(options.slice), options.title)
        sheet.save(output, options.dpi)
    return sheet


def main() -> int:
    parser = argparse.ArgumentParser(prog="weightscape plot")
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--dataset", default="")
    parser.add_argument("--slice", action="append", default=[])
    parser.add_argument("--title", default="")
    parser.add_argument("--dpi", type=int, default=200)
    for flag in ("--force", "--json", "--quiet"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    try:
        sheet = draw(options)
    except (PlotError, OSError) as error:
        print(f"weightscape: error: {error}", file=sys.stderr)
        return 2 if isinstance(error, PlotError) else 1
    datasets = list(dict.fromkeys(slab.name for slab in sheet.slabs))
    if options.json:
        print(json.dumps({"file": str(options.output), "datasets": datasets, "slice": sheet.caption}))
    elif not options.quiet:
        print(f"{options.output}: {', '.join(datasets)}" + (f" at {sheet.caption}" if sheet.caption else ""))
    return 0
