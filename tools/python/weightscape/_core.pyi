from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

__version__: str

class InputError(ValueError):
    """The study, a file or an option is at fault. Nothing has been written."""

class Stopped(RuntimeError):
    """The job met its time limit. If it has an output, the same call resumes it."""

class Table:
    def __init__(
        self,
        rows: NDArray[np.float64],
        column_names: Sequence[str],
        labels: Sequence[str],
        tolerances: Sequence[float],
        integer_labels: bool,
        /,
    ) -> None: ...

class Toml:
    def __init__(self, text: str, /) -> None: ...

class Result:
    def __init__(self, attributes: Mapping[str, str | int | float], /) -> None: ...
    def add(
        self,
        name: str,
        dimensions: Sequence[str],
        shape: Sequence[int],
        description: str,
        values: NDArray[Any] | list[str],
        /,
    ) -> None: ...

_Source: TypeAlias = str | Toml | Result
# Its attributes, its arrays and its summary.
_Returned: TypeAlias = tuple[
    dict[str, str | int | float], dict[str, tuple[list[str], Any, str, int | None]], dict[str, Any]
]
_T_co = TypeVar("_T_co", covariant=True)

class _Job(Protocol[_T_co]):
    def __call__(
        self,
        sources: list[_Source],
        patterns: str | Table,
        keywords: dict[str, Any],
        note: Callable[[str], None],
        progress: Callable[[float, float, str], None],
        /,
    ) -> _T_co: ...

spectrum: _Job[_Returned]
map: _Job[_Returned]
orbit: _Job[_Returned]
storage_set: _Job[_Returned]
store: _Job[_Returned]
recall: _Job[_Returned]
learn: _Job[_Returned]
capacity: _Job[_Returned]
design: _Job[_Returned]
merge: _Job[_Returned]
repack: _Job[_Returned]
study: _Job[str]

def info(result: _Source, /) -> dict[str, Any]: ...
def figure_description(attributes: dict[str, str | int | float], name: str, /) -> str: ...
def devices() -> dict[str, Any]: ...
