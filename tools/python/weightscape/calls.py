"""Turns a Python call into one of the library's jobs."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from weightscape import _core
from weightscape.patterns import to_table
from weightscape.results import FilePath, is_from, load, to_dataset
from weightscape.sources import to_source
from weightscape.studies import Study, plain, to_settings, to_toml

Patterns = FilePath | ArrayLike
"""A row for each pattern. A DataFrame goes by its columns' names, as a file does."""

Progress = Callable[[float, float, str], None]

T = TypeVar("T")

log = logging.getLogger("weightscape")


class ProgressBar:
    """Appears once a job has run for a moment, with a new bar for each stage."""

    def __init__(self) -> None:
        self.bar: Any = None

    def __call__(self, done: float, total: float, unit: str) -> None:
        if self.bar is None or self.bar.total != round(total):
            from tqdm.auto import tqdm

            self.close()
            self.bar = tqdm(
                total=round(total),
                initial=int(done),
                unit=f" {unit}",
                unit_scale=True,
                leave=False,
                delay=0.5,
            )
        self.bar.update(int(done) - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


def keyword(name: str, value: Any) -> Any:
    """In the plain types that the compiled module takes."""
    if name == "set":
        return to_settings(value)
    if name == "bounds":
        return [plain(ends, name) for ends in np.broadcast(*value)]
    return plain(value, name)


class Call:
    """A job's options, in which None stands for the default, and then its inputs."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = {name: value for name, value in options.items() if value is not None}
        self.progress: bool | Progress = self.options.pop("progress", True)
        self.sources: list[str | _core.Toml | _core.Result] = []
        self.patterns: str | _core.Table = ""

    def with_results(self, *results: FilePath | xr.Dataset) -> Self:
        self.sources += [
            to_source(self.own_file(one) if isinstance(one, xr.Dataset) else one) for one in results
        ]
        return self

    def with_toml(self, study: str) -> Self:
        self.sources.append(_core.Toml(study))
        return self

    def own_file(
        self, result: xr.Dataset, same: Callable[[xr.Dataset, xr.Dataset], bool] = xr.Dataset.identical
    ) -> FilePath | xr.Dataset:
        """A Dataset that is read from the output is that file, so the rules for a job's inputs apply."""
        output: FilePath | None = self.options.get("output")
        if output is None or not is_from(result, output):
            return result
        with load(output) as stored:
            if not same(stored, result):
                raise _core.InputError(
                    f"{output}: the Dataset came from this file but now differs from it, so replacing it "
                    "would lose data. Load the file again, or choose another output."
                )
        return output

    def with_study(self, study: Study) -> Self:
        if isinstance(study, str | os.PathLike):
            return self.with_results(study)
        if not isinstance(study, Mapping):
            raise _core.InputError(f"a study is a path, a dict or a result, not a {type(study).__name__}.")
        if isinstance(study, xr.Dataset) and is_from(study, self.options.get("output")):
            return self.with_results(self.own_file(study, lambda one, other: to_toml(one) == to_toml(other)))
        return self.with_toml(to_toml(study))

    def with_study_or_bank(self, source: Study) -> Self:
        is_bank = isinstance(source, xr.Dataset) and source.attrs.get("kind") == "bank"
        return (
            self.with_results(source)
            if isinstance(source, xr.Dataset) and is_bank
            else self.with_study(source)
        )

    def with_patterns(
        self, patterns: Patterns, labels: Sequence[Any] | None = None, tolerances: ArrayLike | None = None
    ) -> Self:
        if not isinstance(patterns, str | os.PathLike):
            self.patterns = to_table(patterns, labels, tolerances)
            return self
        if labels is not None or tolerances is not None:
            raise _core.InputError(f"{patterns}: a file's labels and tolerances are its own columns.")
        self.patterns = os.fspath(patterns)
        return self

    def dataset(self, job: "_core._Job[_core._Returned]") -> xr.Dataset:
        attributes, arrays, _ = self.run(job)
        return load(self.options["output"]) if "output" in self.options else to_dataset(attributes, arrays)

    def run(self, job: "_core._Job[T]") -> T:
        keywords = {name: keyword(name, value) for name, value in self.options.items()}
        bar = ProgressBar()
        progress = self.progress if callable(self.progress) else bar if self.progress else lambda *_: None
        try:
            return job(self.sources, self.patterns, keywords, log.info, progress)
        finally:
            bar.close()
