import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine, make_blobs
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import weightscape as ws
from weightscape import ChaoticResonance, ChaoticResonanceClassifier, InputError

CENTRES = np.array([[0, 0], [10, 0], [0, 10], [10, 10]])
X, TRUTH = make_blobs(400, centers=CENTRES, cluster_std=0.1, random_state=0)


def test_it_finds_the_clusters_and_their_centres():
    model = ChaoticResonance().fit(X)
    assert adjusted_rand_score(TRUTH, model.labels_) > 0.95
    assert adjusted_rand_score(TRUTH, model.predict(X)) > 0.95
    np.testing.assert_allclose(model.cluster_centers_[model.predict(CENTRES)], CENTRES, atol=0.2)


def test_it_works_in_a_pipeline_and_survives_cloning_and_pickling():
    wide = X @ np.random.default_rng(0).normal(size=(2, 7))
    pipeline = clone(make_pipeline(PCA(2), ChaoticResonance(random_state=3)))
    assert adjusted_rand_score(TRUTH, pipeline.fit_predict(wide)) > 0.95
    assert (pickle.loads(pickle.dumps(pipeline)).predict(wide) == pipeline.predict(wide)).all()


def test_partial_fit_adds_clusters_and_keeps_the_old_ones():
    model = ChaoticResonance(bounds=(-1, 11), reject=True).partial_fit(X[TRUTH < 2])
    before = model.predict(CENTRES)
    assert list(before[2:]) == [-1, -1]
    after = model.partial_fit(X[TRUTH >= 2]).predict(CENTRES)
    assert list(after[:2]) == list(before[:2])
    assert len(set(after) - {-1}) == 4
    assert model.fit(X[TRUTH == 0]).n_clusters_ == 1


@pytest.mark.parametrize("features", [1, 3, 4, 13])
def test_the_built_in_structures_take_any_number_of_features(features):
    points, truth = make_blobs(
        100, centers=np.outer([0, 10], np.ones(features)), cluster_std=0.05, random_state=1
    )
    assert adjusted_rand_score(truth, ChaoticResonance().fit_predict(points)) > 0.95


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        ChaoticResonance().predict(X)
    with pytest.raises(InputError, match="LOW below HIGH"):
        ChaoticResonance(bounds=(1, 0)).fit(X)


def test_a_rows_label_does_not_depend_on_the_other_rows():
    model = ChaoticResonance().fit(X)
    boundary = np.linspace([4, 0], [6, 0], 200)
    labels = model.predict(boundary)
    assert len(set(labels)) > 1
    assert model.predict(boundary[::-1]).tolist() == labels[::-1].tolist()
    assert model.predict(np.nextafter(boundary, 99)).tolist() == labels.tolist()
    changes = np.flatnonzero(np.diff(labels))[:4]
    assert [model.predict(boundary[[row]])[0] for row in changes] == labels[changes].tolist()


def test_sorted_batches_are_refused_without_bounds_and_learnt_with_them():
    model = ChaoticResonance().partial_fit(X[TRUTH == 0])
    with pytest.raises(InputError, match="bounds"):
        model.partial_fit(X[TRUTH == 1])
    model = ChaoticResonance(bounds=(X.min(0), X.max(0)))
    for blob in range(4):
        model.partial_fit(X[blob == TRUTH])
    assert adjusted_rand_score(TRUTH, model.predict(X)) > 0.99


def test_the_command_and_the_estimator_have_one_default_vigilance():
    bank = ws.learn(ws.example("paper"), X, scale=True)
    assert bank.assignment.values.tolist() == ChaoticResonance().fit_predict(X).tolist()


def test_random_state_may_be_a_generator():
    def centres(state):
        return ChaoticResonance(random_state=state).fit(X[:20]).cluster_centers_.tolist()

    state = np.random.RandomState(0)
    assert centres(state) == centres(np.random.RandomState(0)) != centres(state)


@pytest.mark.parametrize("model", [ChaoticResonance, lambda: ChaoticResonance().fit(X[:20])])
def test_a_failed_fit_leaves_it_unfitted(model):
    model = model()
    with pytest.raises(InputError):
        model.set_params(rate=5).fit(np.zeros((3, 5)))
    with pytest.raises(NotFittedError):
        model.predict(np.zeros((3, 5)))


def test_parameters_that_change_between_batches_are_obeyed():
    model = ChaoticResonance(bounds=(-1, 11), max_units=1).partial_fit(X[TRUTH == 0])
    model.set_params(tolerance=0.1, max_units=None, random_state=5).partial_fit(X[TRUTH == 3])
    assert model.bank_.tolerance.values.tolist() == [0.15, 0.1]
    assert ws.study_of(model.bank_)["run"]["seed"] == 5
    with pytest.raises(InputError, match="study has changed"):
        model.set_params(study=ws.example("capacity-2-inputs")).partial_fit(X)


@pytest.mark.parametrize("model", [ChaoticResonance(), ChaoticResonanceClassifier()])
def test_it_passes_all_of_scikit_learns_checks(model):
    results = check_estimator(model, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("load", [load_wine, load_digits])
def test_the_classifier_is_within_three_points_of_the_nearest_neighbour(load):
    def accuracy(model):
        return cross_val_score(
            model, *load(return_X_y=True), cv=StratifiedKFold(3, shuffle=True, random_state=1)
        ).mean()

    nearest = max(
        accuracy(make_pipeline(scaler(), KNeighborsClassifier(1)))
        for scaler in (MinMaxScaler, StandardScaler)
    )
    assert accuracy(ChaoticResonanceClassifier()) > nearest - 0.03


@pytest.mark.parametrize("names", [["a", "007", "", "d"], [-1, 0, 2**60, 5], [True, False, True, False]])
def test_the_classifier_returns_labels_of_their_own_type(names):
    labels = np.array(names)
    predicted = ChaoticResonanceClassifier().fit(X, labels[TRUTH]).predict(CENTRES)
    assert (predicted.dtype, predicted.tolist()) == (labels.dtype, names)
