"""Studies as dicts, with the keys of a study file."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
import xarray as xr

from weightscape import _core
from weightscape._core import InputError
from weightscape.results import FilePath, is_from
from weightscape.selections import selected_study

Study = FilePath | Mapping[str, Any] | xr.Dataset
"""A study file; a dict of its tables, in which arrays may be NumPy's; or a result, or part of one."""


def plain(value: Any, key: str = "") -> Any:
    """In the types that TOML has. None in a table stands for a key that is left out."""
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple | range):
        return [plain(item, key) for item in value]
    if isinstance(value, Mapping) or (key.endswith("points") and hasattr(value, "columns")):
        return {str(name): plain(item, f"{key}.{name}") for name, item in value.items() if item is not None}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "__array__") and not np.iscomplexobj(value):
        array = np.asarray(value)
        return plain(array.tolist(), key) if array.dtype == object else array.tolist()
    raise InputError(
        f"{key.lstrip('.')}: a {type(value).__name__} is neither a real number, text nor a list."
    )


def to_toml(study: Mapping[str, Any] | xr.Dataset) -> str:
    return selected_study(study) if isinstance(study, xr.Dataset) else tomli_w.dumps(plain(study))


def to_settings(values: Mapping[str, Any], prefix: str = "") -> list[str]:
    """Each as KEY=VALUE, with the value in TOML."""
    settings = []
    for key, value in values.items():
        if key.endswith("points") and hasattr(value, "items"):  # a whole table, in place of any that is there
            columns = ", ".join(
                to_settings({json.dumps(name): one for name, one in plain(value, key).items()})
            )
            settings.append(f"{prefix}{key}={{{columns}}}")
        elif isinstance(value, Mapping):
            settings += to_settings(value, f"{prefix}{key}.")
        else:
            written = tomli_w.dumps({"v": plain(value, key)}, indent=0).removeprefix("v = ")
            settings.append(f"{prefix}{key}={written.replace(chr(10), '')}")
    return settings


def example(name: str) -> Path:
    """The path of an example study, such as "henon" or "paper"."""
    studies = {path.stem: path for path in sorted((Path(__file__).parent / "examples").glob("*.toml"))}
    if name not in studies:
        raise InputError(f"there is no example '{name}'. There are: {', '.join(studies)}.")
    return studies[name]


def study_of(
    source: Study, at: Mapping[str, Any] | None = None, set: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """A study or a result's study, with its defaults and tables written in.

    `at` picks part of a map, such as `{"sample": 3}` for one network of an ensemble.
    """
    from weightscape.calls import Call

    return tomllib.loads(Call({"at": at, "set": set}).with_study(source).run(_core.study))


def boxed_study(storage_set: xr.Dataset) -> dict[str, Any]:
    """The study of a storage set, with the box that was found as its memory's."""
    if "boxed_study" not in storage_set.attrs:
        raise InputError("this is not a storage set with a box.")
    return tomllib.loads(storage_set.attrs["boxed_study"])


def save_study(study: Mapping[str, Any] | xr.Dataset, path: FilePath, force: bool = False) -> None:
    """Writes a study file for the command line. It replaces a file only with `force`."""
    if isinstance(study, xr.Dataset) and is_from(study, path):
        raise InputError(f"{path}: this is the result that holds the study. Choose another name.")
    text = to_toml(study)
    with open(path, "w" if force else "x", encoding="utf-8") as file:
        file.write(text)
