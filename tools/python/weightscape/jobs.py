"""The jobs. The manual describes each one's results.

Without an `output`, a result is held in memory. With one it is written as the command would write it, so
that the same call resumes it, and the Dataset reads from that file. Bad input raises `InputError`, and Ctrl-C
stops a job once its finished work is saved. Notes go to the logger "weightscape", at the level INFO.
"""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

import xarray as xr
from numpy.typing import ArrayLike

from weightscape import _core
from weightscape.calls import Call, Patterns, Progress
from weightscape.results import FilePath
from weightscape.selections import as_result
from weightscape.sources import to_source
from weightscape.studies import Study

Picks = Mapping[str, float | str]


class Options(TypedDict, total=False):
    """What every job takes."""

    set: Mapping[str, Any] | None
    """Overrides keys of the study: `{"run.steps": 2000, "parameters.a": 1.2}`."""
    device: str | None
    """"auto", "cpu", "cpu:avx2" or the like, "cuda" or "cuda:0,2"."""
    threads: int | None
    progress: bool | Progress
    """False for no bar, or a function of (done, total, unit) to call in its place."""
    output: FilePath | None
    force: bool
    """Replace a file that is in the way."""
    restart: bool
    """Discard the output's earlier work instead of resuming it."""


class TimedOptions(Options, total=False):
    time_limit: float | str | None
    """Seconds, or "1h30m", after which it raises `Stopped`."""


class BatchOptions(TimedOptions, total=False):
    datasets: Sequence[str] | None
    """Keep only these, and the status."""
    shard: tuple[int, int] | None
    """(K, N): part K of N, for `merge` to join."""


def standalone(result: FilePath | xr.Dataset) -> FilePath | xr.Dataset:
    return as_result(result) if isinstance(result, xr.Dataset) else result


def spectrum(
    study: Study,
    *,
    at: Picks | None = None,
    history: bool = False,
    window: int | None = None,
    **options: Unpack[Options],
) -> xr.Dataset:
    """The spectra of one network: at the study's parameters, or `at` a point of its map.

    With `history` or a `window`, also how they converge, and their values in each window of so many steps.
    """
    return (
        Call({"at": at, "history": history, "window": window, **options})
        .with_study(study)
        .dataset(_core.spectrum)
    )


def over_cells(study: Study, earlier: FilePath | xr.Dataset | None, options: Mapping[str, Any]) -> Call:
    call = Call(options).with_study(study)
    return call if earlier is None else call.with_results(standalone(earlier))


def map(
    study: Study,
    *,
    at: Picks | None = None,
    from_: FilePath | xr.Dataset | None = None,
    **options: Unpack[BatchOptions],
) -> xr.Dataset:
    """The spectra of every cell of the study's axes.

    Cells that the earlier map `from_` has at the same parameters and settings are taken over.
    """
    return over_cells(study, from_, {"at": at, **options}).dataset(_core.map)


def orbit(
    study: Study,
    *,
    at: Picks | None = None,
    from_: FilePath | xr.Dataset | None = None,
    **options: Unpack[BatchOptions],
) -> xr.Dataset:
    """The states of every cell after its transient, with its spectra. `at` pins axes of a map."""
    return over_cells(study, from_, {"at": at, **options}).dataset(_core.orbit)


def storage_set(
    map: FilePath | xr.Dataset,
    *,
    chaos_margin: float | None = None,
    sync_margin: float | None = None,
    frozen: bool = False,
    min_share: float | None = None,
    checks: int | None = None,
    **options: Unpack[Options],
) -> xr.Dataset:
    """The cells of a map that can store a pattern, and the largest box of them. See `boxed_study`."""
    criteria = {"chaos_margin": chaos_margin, "sync_margin": sync_margin, "frozen": frozen}
    return (
        Call({**criteria, "min_share": min_share, "checks": checks, **options})
        .with_results(map)
        .dataset(_core.storage_set)
    )


def store(
    study_or_bank: Study,
    prototypes: Patterns | None = None,
    *,
    labels: Sequence[Any] | None = None,
    tolerances: ArrayLike | None = None,
    columns: Sequence[str] | None = None,
    scale: bool = False,
    **options: Unpack[Options],
) -> xr.Dataset:
    """A bank with a unit for each prototype, or else for the study's `memory.lattice`.

    A tolerance of NaN is "auto". `scale` maps the range of each column on to the box, and allows more columns
    than inputs. `columns` names the column for each input.
    """
    call = Call({"scale": scale, "columns": columns, **options}).with_study_or_bank(study_or_bank)
    return (call if prototypes is None else call.with_patterns(prototypes, labels, tolerances)).dataset(
        _core.store
    )


def recall(
    bank: FilePath | xr.Dataset,
    patterns: Patterns | None = None,
    *,
    signals: Patterns | None = None,
    labels: Sequence[Any] | None = None,
    columns: Sequence[str] | None = None,
    noise_by_value: bool = False,
    continuous: bool = False,
    errors: bool = False,
    trace: bool = False,
    **options: Unpack[BatchOptions],
) -> xr.Dataset:
    """Presents each pattern to a bank. `errors` keeps every unit's error, and `trace` each step's.

    With `noise_by_value`, a pattern's values fix its start and noise, in place of its row. Recorded `signals`
    take the place of patterns, with a row of `memory.presentation` + 1 samples for each.
    """
    rows = patterns if signals is None else signals
    if rows is None or (patterns is not None and signals is not None):
        raise _core.InputError("give either patterns or signals.")
    modes = {"noise_by_value": noise_by_value, "continuous": continuous, "errors": errors, "trace": trace}
    call = Call({"columns": columns, "signals": signals is not None, **modes, **options})
    return call.with_results(bank).with_patterns(rows, labels).dataset(_core.recall)


def learn(
    study_or_bank: Study,
    patterns: Patterns,
    *,
    labels: Sequence[Any] | None = None,
    columns: Sequence[str] | None = None,
    rate: float | None = None,
    epochs: int | None = None,
    max_units: int | None = None,
    scale: bool = False,
    bounds: tuple[ArrayLike, ArrayLike] | None = None,
    **options: Unpack[TimedOptions],
) -> xr.Dataset:
    """Clusters the patterns, in their order, into a bank. `memory.tolerance` is the vigilance.

    `scale` maps the range of each column on to the box, and `bounds` does so for (low, high).
    """
    schedule = {"rate": rate, "epochs": epochs, "max_units": max_units}
    call = Call({"columns": columns, **schedule, "scale": scale, "bounds": bounds, **options})
    return call.with_study_or_bank(study_or_bank).with_patterns(patterns, labels).dataset(_core.learn)


def capacity(study: Study, **options: Unpack[BatchOptions]) -> xr.Dataset:
    """How many patterns the structure holds, along its axes that are not inputs."""
    return Call(options).with_study(study).dataset(_core.capacity)


def design(
    study: Study,
    *,
    neurons: int | None = None,
    inputs: int | None = None,
    weights: int | None = None,
    activations: Sequence[str] | None = None,
    max_weight: float | None = None,
    goal: Literal["capacity", "box"] | None = None,
    budget: float | str | None = None,
    rounds: int | None = None,
    from_scratch: bool = False,
    **options: Unpack[TimedOptions],
) -> xr.Dataset:
    """Searches for a structure that holds more, for a `budget` of seconds or so many `rounds`.

    The Dataset has its measured capacity, and stands for the new study wherever one is taken.
    An `output` is a study file.
    """
    sizes = {
        "neurons": neurons,
        "inputs": inputs,
        "weights": weights,
        "activations": activations,
        "max_weight": max_weight,
    }
    search = {"goal": goal, "budget": budget, "rounds": rounds, "from_scratch": from_scratch}
    attributes, _, found = Call({**sizes, **search, **options}).with_study(study).run(_core.design)
    path = found.pop("file", "")
    # A search that had finished before gives only its file.
    text = str(attributes["study"]) if attributes else Path(path).read_text(encoding="utf-8")
    return xr.Dataset(
        {name: ("input", value) if isinstance(value, list) else value for name, value in found.items()},
        {"input": tomllib.loads(text)["memory"]["inputs"]},
        {"kind": "design", "study": text},
    )


def merge(
    parts: Sequence[FilePath],
    output: FilePath,
    *,
    compress: bool = False,
    datasets: Sequence[str] | None = None,
    force: bool = False,
) -> xr.Dataset:
    """Joins all the shards of one job."""
    return (
        Call({"output": output, "compress": compress, "datasets": datasets, "force": force})
        .with_results(*parts)
        .dataset(_core.merge)
    )


def repack(
    result: FilePath | xr.Dataset,
    output: FilePath,
    *,
    datasets: Sequence[str] | None = None,
    force: bool = False,
) -> xr.Dataset:
    """Writes a finished result compressed, without loss. This also saves a Dataset for the command line."""
    return (
        Call({"output": output, "datasets": datasets, "force": force})
        .with_results(standalone(result))
        .dataset(_core.repack)
    )


def info(result: FilePath | xr.Dataset) -> dict[str, Any]:
    """What a result holds, and how complete it is."""
    return _core.info(to_source(standalone(result)))


def devices() -> dict[str, Any]:
    """What can compute here, each with a self-check."""
    return _core.devices()
