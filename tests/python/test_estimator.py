import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

from weightscape import ChaoticResonance, InputError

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


@pytest.mark.parametrize("features", [1, 3, 4])
def test_the_built_in_structures_take_up_to_four_features(features):
    points, truth = make_blobs(
        100, centers=np.outer([0, 10], np.ones(features)), cluster_std=0.05, random_state=1
    )
    assert adjusted_rand_score(truth, ChaoticResonance().fit_predict(points)) > 0.95


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        ChaoticResonance().predict(X)
    with pytest.raises(InputError, match="PCA"):
        ChaoticResonance().fit(np.zeros((3, 5)))
    with pytest.raises(InputError, match="LOW below HIGH"):
        ChaoticResonance(bounds=(1, 0)).fit(X)
