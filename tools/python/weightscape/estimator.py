"""The chaotic resonance memory as a scikit-learn clusterer."""

from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from weightscape import jobs
from weightscape._core import InputError
from weightscape.studies import Study, example, study_of


def built_in_study(features: int) -> dict[str, Any]:
    """An example study, with any spare inputs held at their parameters."""
    study = study_of(example("paper" if features <= 2 else "capacity-best"))
    memory = study["memory"]
    if features > len(memory["inputs"]):
        raise InputError(
            f"X has {features} features, and the built-in structures take up to {len(memory['inputs'])}. "
            f"Reduce them, as with PCA, or give a study from weightscape.design(..., inputs={features})."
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
        The vigilance: the larger it is, the wider the clusters.
    rate : float, optional
        How far a unit moves to each pattern. By default it stays at their mean.
    epochs : int
        Passes through the patterns of each call.
    max_units : int, optional
        Patterns that would need a further unit get the label -1.
    bounds : (low, high), optional
        The range of the features, which is mapped on to the storage box. By default it is that of the first
        patterns. Prototypes stay within it.
    reject : bool
        Whether `predict` gives -1 where no unit fires, instead of the best unit.
    random_state : int, optional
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
        random_state: int | None = None,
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
        patterns = validate_data(self, X, dtype=np.float64)
        seed = {} if self.random_state is None else {"run.seed": self.random_state}
        source = built_in_study(patterns.shape[1]) if self.study is None else self.study
        study = study_of(source, set={"memory.tolerance": self.tolerance, **seed})
        return self._learn(study, patterns)

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Goes on learning from the bank so far."""
        if not hasattr(self, "bank_"):
            return self.fit(X)
        return self._learn(self.bank_, validate_data(self, X, dtype=np.float64, reset=False))

    def predict(self, X: ArrayLike) -> NDArray[np.int64]:
        """The unit that follows each pattern's signal best."""
        check_is_fitted(self)
        patterns = validate_data(self, X, dtype=np.float64, reset=False)
        answer = "winner" if self.reject else "best_unit"
        found = jobs.recall(
            self.bank_, patterns, datasets=[answer], device=self.device, threads=self.threads, progress=False
        )
        return np.asarray(found[answer], dtype=np.int64)

    def _learn(self, source: Study, patterns: NDArray[np.float64]) -> Self:
        self.bank_: xr.Dataset = jobs.learn(
            source,
            patterns,
            rate=self.rate,
            epochs=self.epochs,
            max_units=self.max_units,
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
