from collections.abc import Callable, Sequence
from typing import Any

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

def figure_description(attributes: dict[str, str | int | float], name: str, /) -> str: ...
def run(
    command: str,
    files: Sequence[str],
    options: Sequence[tuple[str, str]],
    study: str | None,
    patterns: Table | None,
    note: Callable[[str], None],
    progress: Callable[[float, float, str], None],
    /,
) -> tuple[dict[str, str | int | float], dict[str, tuple[list[str], Any, str, int | None]], str]: ...
