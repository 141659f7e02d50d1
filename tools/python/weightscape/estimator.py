"""The chaotic resonance memory as a scikit-learn clusterer and classifier."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from weightscape import jobs
from weightscape._core import InputError
from weightscape.studies import Study, example, study_of

RandomState = int | np.random.RandomState | None


def built_in_study(name: str, inputs: int) -> dict[str, Any]:
    """An example with at most so many inputs. The others are held at their parameters."""
    study = study_of(example(name))
    memory = study["memory"]
    memory.pop("lattice", None)
    for key in ("inputs", "low", "high"):
        memory[key] = memory[key][:inputs]
    return study


def seed_for(study: dict[str, Any], random_state: RandomState) -> int:
    seed = study["run"]["seed"] if random_state is None else random_state
    return int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31))


class BankEstimator(BaseEstimator):  # type: ignore[misc]
    """What has a bank once it is fitted."""

    bank_: xr.Dataset
    device: str
    threads: int | None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "bank_")

    def _forget(self) -> None:
        """A fit that fails must not leave the last one's results."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)

    def _job_options(self) -> jobs.Options:
        return {"device": self.device, "threads": self.threads, "progress": False}

    def _units_for(self, X: ArrayLike, answer: str) -> NDArray[np.int64]:
        check_is_fitted(self)
        patterns = validate_data(self, X, dtype=np.float64, reset=False)
        found = jobs.recall(
            self.bank_, patterns, noise_by_value=True, datasets=[answer], **self._job_options()
        )
        return np.asarray(found[answer], dtype=np.int64)


class ChaoticResonanceClassifier(ClassifierMixin, BankEstimator):  # type: ignore[misc]
    """Stores each sample in a unit, and predicts the label of the unit that follows a signal best.

    Parameters
    ----------
    study : path, dict or Dataset, optional
        A study with a [memory] table, and no more inputs than there are features. Further features are sent
        in further presentations. By default it is the paper's network with one input, so that all features
        count alike.
    random_state : int or RandomState, optional
        Seeds the noise. By default, the study's seed.
    device, threads
        As for every job.

    Attributes
    ----------
    bank_ : xarray.Dataset, whose labels are positions in `classes_`
    classes_ : the labels, sorted
    """

    def __init__(
        self,
        study: Study | None = None,
        *,
        random_state: RandomState = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.study = study
        self.random_state = random_state
        self.device = device
        self.threads = threads

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Stores the rows of X, with the range of each feature mapped on to the storage box."""
        self._forget()
        patterns, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        study = built_in_study("paper", 1) if self.study is None else study_of(self.study)
        classes, positions = np.unique(labels, return_inverse=True)
        # No unit need fire, so none is calibrated.
        options = self._job_options()
        options["set"] = {"memory.tolerance": 0, "run.seed": seed_for(study, self.random_state)}
        self.bank_ = jobs.store(study, patterns, labels=positions.tolist(), scale=True, **options)
        self.classes_ = classes
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The label for each row, whatever the other rows are."""
        units = self._units_for(X, "best_unit")
        if (units < 0).any():
            raise InputError(
                f"row {np.argmax(units < 0)} of X lies so far out that the transmitter diverged."
            )
        return np.asarray(self.classes_[self.bank_["label"].values[units].astype(np.intp)])


class ChaoticResonance(ClusterMixin, BankEstimator):  # type: ignore[misc]
    """Online clustering in the manner of ART, by a bank of synchronising units.

    Parameters
    ----------
    study : path, dict or Dataset, optional
        A study with a [memory] table, and no more inputs than there are features. By default, an example.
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
        random_state: RandomState = None,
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
        self._forget()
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
        return self._units_for(X, "winner" if self.reject else "best_unit")

    def _study(self) -> dict[str, Any]:
        if self.study is not None:
            return study_of(self.study)
        return built_in_study("paper" if self.n_features_in_ <= 2 else "capacity-best", self.n_features_in_)

    def _settings(self, study: dict[str, Any]) -> dict[str, Any]:
        """All that may change between one batch and the next."""
        seed = seed_for(study, self.random_state)
        units = study["memory"]["max_units"] if self.max_units is None else self.max_units
        return {"memory.tolerance": self.tolerance, "memory.max_units": units, "run.seed": seed}

    def _learn(self, source: Study, settings: dict[str, Any], patterns: NDArray[np.float64]) -> Self:
        self.bank_ = jobs.learn(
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
        start, end = (np.resize(box[key], self.n_features_in_) for key in ("low", "high"))
        shares = (self.bank_["prototypes"].values - start) / (end - start)
        low, high = self.bank_["data_low"].values, self.bank_["data_high"].values
        self.cluster_centers_ = low + shares * (high - low)
        return self
