"""The chaotic resonance memory as a scikit-learn clusterer."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from weightscape import jobs
from weightscape._core import InputError
from weightscape.studies import Study, example, study_of

MOST_FEATURES = 8  # that `learn` and `design` take


def built_in_study(features: int) -> dict[str, Any]:
    """An example study, with any spare inputs held at their parameters."""
    study = study_of(example("paper" if features <= 2 else "capacity-best"))
    memory = study["memory"]
    if features > len(memory["inputs"]):
        design = f'weightscape.design(weightscape.example("capacity-best"), inputs={features}, weights=9)'
        raise InputError(
            f"X has {features} features, and the built-in structures take up to {len(memory['inputs'])}. "
            "Reduce them, as with PCA"
            + (
                f", or give study={design}."
                if features <= MOST_FEATURES
                else f": no structure learns over {MOST_FEATURES}."
            )
        )
    memory.pop("lattice", None)
    for key in ("inputs", "low", "high"):
        memory[key] = memory[key][:features]
    return study


class ChaoticResonance(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Online clustering in the manner of ART, by a bank of synchronising units.

    Parameters
    ----------
    study : path, dict or Dataset, optional
        A study with a [memory] table, and an input for each feature. By default, an example for up to 4.
    tolerance : float or "auto"
        The vigilance: the larger it is, the wider the clusters. A unit keeps the one that it was given.
    rate : float, optional
        How far a unit moves to each pattern. By default it stays at their mean.
    epochs : int
        Passes through the patterns of each call.
    max_units : int, optional
        Patterns that would need a further unit get the label -1.
    bounds : (low, high), optional
        The range of the features, which is mapped on to the storage box. By default it is that of the first
        patterns, and `partial_fit` then refuses any that lie far beyond it. Prototypes stay within it.
    reject : bool
        Whether `predict` gives -1 where no unit fires, instead of the best unit.
    random_state : int or RandomState, optional
        Seeds the noise. By default, the study's seed.
    device, threads
        As for every job.

    Attributes
    ----------
    bank_ : xarray.Dataset
    labels_ : the unit of each pattern of the last `fit` or `partial_fit`
    cluster_centers_ : the prototypes, in the units of X
    n_clusters_ : int
    """

    def __init__(
        self,
        study: Study | None = None,
        *,
        tolerance: float | str = 0.15,
        rate: float | None = None,
        epochs: int = 1,
        max_units: int | None = None,
        bounds: tuple[ArrayLike, ArrayLike] | None = None,
        reject: bool = False,
        random_state: int | np.random.RandomState | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.study = study
        self.tolerance = tolerance
        self.rate = rate
        self.epochs = epochs
        self.max_units = max_units
        self.bounds = bounds
        self.reject = reject
        self.random_state = random_state
        self.device = device
        self.threads = threads

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learns the rows of X, in their order, from an empty bank."""
        for name in ("bank_", "labels_", "n_clusters_", "cluster_centers_"):
            self.__dict__.pop(name, None)  # a fit that fails must not leave the last one's
        patterns = validate_data(self, X, dtype=np.float64)
        study = self._study()
        return self._learn(study, self._settings(study), patterns)

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Goes on learning from the bank so far, with the parameters as they are now."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X)
        patterns = validate_data(self, X, dtype=np.float64, reset=False)
        study = self._study()
        settings = self._settings(study)
        if study_of(study, set=settings) != study_of(self.bank_, set=settings):
            raise InputError("the study has changed since the units were learnt. Call fit to start again.")
        return self._learn(self.bank_, settings, patterns)

    def predict(self, X: ArrayLike) -> NDArray[np.int64]:
        """The unit that follows each pattern's signal best, whatever the other rows are."""
        check_is_fitted(self)
        patterns = validate_data(self, X, dtype=np.float64, reset=False)
        answer = "winner" if self.reject else "best_unit"
        found = jobs.recall(
            self.bank_,
            patterns,
            noise_by_value=True,
            datasets=[answer],
            device=self.device,
            threads=self.threads,
            progress=False,
        )
        return np.asarray(found[answer], dtype=np.int64)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "bank_")

    def _study(self) -> dict[str, Any]:
        return built_in_study(self.n_features_in_) if self.study is None else study_of(self.study)

    def _settings(self, study: dict[str, Any]) -> dict[str, Any]:
        """All that may change between one batch and the next."""
        seed = study["run"]["seed"] if self.random_state is None else self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        units = study["memory"]["max_units"] if self.max_units is None else self.max_units
        return {"memory.tolerance": self.tolerance, "memory.max_units": units, "run.seed": seed}

    def _learn(self, source: Study, settings: dict[str, Any], patterns: NDArray[np.float64]) -> Self:
        self.bank_: xr.Dataset = jobs.learn(
            source,
            patterns,
            set=settings,
            rate=self.rate,
            epochs=self.epochs,
            scale=True,
            bounds=self.bounds,
            device=self.device,
            threads=self.threads,
            progress=False,
        )
        self.labels_ = np.asarray(self.bank_["assignment"])
        self.n_clusters_ = self.bank_.sizes["unit"]
        box = study_of(self.bank_)["memory"]
        shares = (self.bank_["prototypes"].values - box["low"]) / np.subtract(box["high"], box["low"])
        low, high = self.bank_["data_low"].values, self.bank_["data_high"].values
        self.cluster_centers_ = low + shares * (high - low)
        return self
