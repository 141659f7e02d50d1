"""What a result's arrays mean. The format's rules are in C++, and tools/figure_description.cpp tells them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Description:
    name: str
    kind: str
    item_dimensions: list[str]
    study_axes: list[str]
    parameters: dict[str, float]
    is_ensemble: bool
    log_axes: list[str]
    has_points: bool  # Sobol's or a table's, in place of a grid
    significant_errors: float  # beyond which an exponent differs from zero
    zero_bias: float  # the most that a finite run reads for an exponent of zero
    settling_share: float  # of a presentation's steps, which do not count
    presentation: int
    has_filters: bool
    is_flow: bool
    observed: int  # the variable whose maxima a flow has
    status_datasets: list[str]  # the coarsest first: an item's, then each of its runs'
    statuses: dict[str, int]
    regimes: dict[str, int]
    unlisted_attractor: int

    @classmethod
    def from_json(cls, name: str, text: str) -> Self:
        return cls(name, **json.loads(text))

    @classmethod
    def from_attributes(cls, name: str, attributes: Mapping[str, Any]) -> Self:
        """Asks the compiled module. `weightscape plot` may lack that, so the program describes its files."""
        from weightscape import _core

        # netCDF stores a number as an array of one.
        plain = {
            key: value.item() if isinstance(value, np.generic | np.ndarray) and value.size == 1 else value
            for key, value in attributes.items()
        }
        single = {key: value for key, value in plain.items() if isinstance(value, str | int | float)}
        printable = name.encode(errors="replace").decode()
        return cls.from_json(name, _core.figure_description(single, printable))
