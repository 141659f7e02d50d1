"""Turns a Python call into one of the library's jobs."""

import json
import logging
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from weightscape import _core
from weightscape.patterns import to_table
from weightscape.results import FilePath, is_from, load, to_dataset
from weightscape.studies import Study, to_settings, to_toml

Patterns = FilePath | ArrayLike
"""A row for each pattern. A DataFrame goes by its columns' names, as a file does."""

Progress = Callable[[float, float, str], None]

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


def words(name: str, value: Any) -> list[str]:
    """An option's values, as the command line would have them."""
    if name == "set":
        return to_settings(value)
    if name == "at":
        return [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, bool | np.bool_):
        return [str(value).lower()]
    if name == "bounds":
        return [",".join(f"{low}:{high}" for low, high in np.broadcast(*value))]
    if name == "shard":
        return ["/".join(map(str, value))]
    if isinstance(value, list | tuple | np.ndarray | pd.Index) and np.ndim(value) == 1:
        return [",".join(map(str, value))]
    return [os.fspath(value) if isinstance(value, os.PathLike) else str(value)]


class Call:
    """A command with its options, in which None stands for the default. Its inputs are added in order."""

    def __init__(self, command: str, options: Mapping[str, Any]) -> None:
        self.command = command
        self.options = {name: value for name, value in options.items() if value is not None}
        self.progress: bool | Progress = self.options.pop("progress", True)
        self.files: list[FilePath | xr.Dataset] = []
        self.study: str | None = None
        self.table: _core.Table | None = None

    def with_files(self, *results: FilePath | xr.Dataset) -> Self:
        self.files += [self.own_file(one) if isinstance(one, xr.Dataset) else one for one in results]
        return self

    def own_file(
        self, result: xr.Dataset, same: Callable[[xr.Dataset, xr.Dataset], bool] = xr.Dataset.identical
    ) -> FilePath | xr.Dataset:
        """A Dataset that is read from the output is that file, so the rules for a command's inputs apply."""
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
            return self.with_files(study)
        if not isinstance(study, Mapping):
            raise _core.InputError(f"a study is a path, a dict or a result, not a {type(study).__name__}.")
        if isinstance(study, xr.Dataset) and is_from(study, self.options.get("output")):
            return self.with_files(self.own_file(study, lambda one, other: to_toml(one) == to_toml(other)))
        self.study = to_toml(study)
        return self

    def with_study_or_bank(self, source: Study) -> Self:
        is_bank = isinstance(source, xr.Dataset) and source.attrs.get("kind") == "bank"
        return (
            self.with_files(source) if isinstance(source, xr.Dataset) and is_bank else self.with_study(source)
        )

    def with_patterns(
        self, patterns: Patterns, labels: Sequence[Any] | None = None, tolerances: ArrayLike | None = None
    ) -> Self:
        if not isinstance(patterns, str | os.PathLike):
            self.table = to_table(patterns, labels, tolerances)
            return self
        if labels is not None or tolerances is not None:
            raise _core.InputError(f"{patterns}: a file's labels and tolerances are its own columns.")
        return self.with_files(patterns)

    def summary(self) -> dict[str, Any]:
        return dict(json.loads(self.run()[2] or "{}"))

    def dataset(self) -> xr.Dataset:
        attributes, arrays, _ = self.run()
        return load(self.options["output"]) if "output" in self.options else to_dataset(attributes, arrays)

    def run(self) -> tuple[dict[str, Any], dict[str, Any], str]:
        options = [
            (name.replace("_", "-"), word)
            for name, value in self.options.items()
            for word in words(name, value)
        ]
        with ExitStack() as stack:
            files, copies = [], []
            for file in self.files:
                if isinstance(file, xr.Dataset):
                    path = (
                        Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="weightscape-")))
                        / "dataset.h5"
                    )
                    file.to_netcdf(path, engine="h5netcdf")
                    copies.append(str(file := path))
                files.append(os.fspath(file))
            bar = ProgressBar()
            stack.callback(bar.close)
            progress = self.progress if callable(self.progress) else bar if self.progress else lambda *_: None
            try:
                return _core.run(self.command, files, options, self.study, self.table, log.info, progress)
            except _core.InputError as error:
                for copy in copies:
                    error.args = (str(error).replace(copy, "the Dataset"),)
                raise
