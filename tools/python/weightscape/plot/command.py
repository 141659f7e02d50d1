"""What `weightscape plot` hands over to."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path

import matplotlib

from weightscape.plot.datasets import Request, dataset_sheet
from weightscape.plot.maps import map_sheet
from weightscape.plot.memory import bank_sheet, capacity_sheet, recall_sheet, storage_sheet
from weightscape.plot.result import PlotError, Result
from weightscape.plot.sheet import FORMATS, STYLE, Sheet

MOST_PIXELS = 2048
SHEETS: dict[str, Callable[[Request], Sheet]] = {
    "map": map_sheet,
    "storage-set": storage_sheet,
    "bank": bank_sheet,
    "recall": recall_sheet,
    "capacity": capacity_sheet,
}


def parse_slice(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise PlotError(f"--slice {text}: write it as NAME=VALUE, such as p1=0.5.") from None


def draw(options: argparse.Namespace) -> Sheet:
    output: Path = options.output
    if output.suffix.lower() not in FORMATS:
        raise PlotError(f"{output}: the output must end in one of {', '.join(FORMATS)}.")
    if output.exists() and not (options.force and output.is_file()):
        raise PlotError(f"{output}: the file exists. Choose another output, or add --force to replace it.")
    results = [
        Result(path, None if output.suffix.lower() == ".csv" else MOST_PIXELS) for path in options.results
    ]
    if len({result.kind for result in results}) > 1:
        raise PlotError("the files hold different kinds of result, which cannot share a figure.")
    request = Request(results, dict(parse_slice(part) for text in options.slice for part in text.split(",")))
    with matplotlib.rc_context(STYLE):
        sheet = (
            dataset_sheet(request, options.dataset) if options.dataset else SHEETS[results[0].kind](request)
        )
        sheet.finish(options.title)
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
