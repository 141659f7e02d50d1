"""Lyapunov spectra, storage sets and chaotic resonance memories of small recurrent networks.

Each job is a function that takes a study, as a path or a dict, and returns an `xarray.Dataset`:

    import weightscape

    data = weightscape.map(weightscape.example("henon"), set={"run.steps": 1000})
    data.lyapunov.isel(exponent=0).plot()
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from weightscape._core import InputError, Stopped
    from weightscape.estimator import ChaoticResonance, ChaoticResonanceClassifier
    from weightscape.explorer import explore
    from weightscape.jobs import (
        capacity,
        design,
        devices,
        info,
        learn,
        map,
        merge,
        orbit,
        recall,
        repack,
        spectrum,
        storage_set,
        store,
    )
    from weightscape.plot.command import figure
    from weightscape.results import load
    from weightscape.studies import boxed_study, example, save_study, study_of

    __version__: str

__all__ = [
    "ChaoticResonance",
    "ChaoticResonanceClassifier",
    "InputError",
    "Stopped",
    "boxed_study",
    "capacity",
    "design",
    "devices",
    "example",
    "explore",
    "figure",
    "info",
    "learn",
    "load",
    "map",
    "merge",
    "orbit",
    "recall",
    "repack",
    "save_study",
    "spectrum",
    "storage_set",
    "store",
    "study_of",
]

# Each is imported when it is first used: `weightscape plot` needs neither the compiled module nor xarray.
_HOMES = {
    "_core": ["InputError", "Stopped", "__version__"],
    "estimator": ["ChaoticResonance", "ChaoticResonanceClassifier"],
    "explorer": ["explore"],
    "plot.command": ["figure"],
    "results": ["load"],
    "studies": ["boxed_study", "example", "save_study", "study_of"],
    "jobs": __all__,
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(
                    name, getattr(importlib.import_module(f"weightscape.{home}"), name)
                )
        raise AttributeError(f"module 'weightscape' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__
