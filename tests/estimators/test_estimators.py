import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from featcomb_app import IACClassifier, ImageClassifier
from tests.pictures import TEXTURES, labelled, texture

LABELS = np.arange(90) % 3
USEFUL = 6 * np.eye(3)[LABELS] + np.random.default_rng(0).normal(size=(90, 3))
NOISE = np.random.default_rng(1).normal(size=(90, 5))


@parametrize_with_checks([IACClassifier(jobs=1), IACClassifier(preset="paper", jobs=1)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_blocks_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(StandardScaler(), IACClassifier(blocks=[5, 3]))
    search = GridSearchCV(pipeline, {"iacclassifier__preset": ["default", "paper"]}, cv=3)
    search.fit(np.hstack([NOISE, USEFUL]), np.array(TEXTURES)[LABELS])
    assert min(search.cv_results_["mean_test_score"]) > 0.97 and search.best_estimator_[-1].selected_ == [1]


def test_precomputed_distances_are_cross_validated_and_agree_with_blocks():
    stack = np.dstack([cdist(block, block, "sqeuclidean") for block in (NOISE, USEFUL)])
    assert cross_val_score(IACClassifier(metric="precomputed"), stack, LABELS, cv=3).mean() > 0.97
    columns = np.hstack([NOISE, USEFUL])
    given = (
        IACClassifier(metric="precomputed").fit(stack[:60, :60], LABELS[:60]).predict_proba(stack[60:, :60])
    )
    np.testing.assert_allclose(
        given, IACClassifier([5, 3]).fit(columns[:60], LABELS[:60]).predict_proba(columns[60:]), atol=1e-3
    )


def test_bad_blocks_and_negative_histograms_are_refused():
    with pytest.raises(ValueError, match="add up to the 5 columns"):
        IACClassifier([2, 2]).fit(NOISE, LABELS)
    with pytest.raises(ValueError, match="Negative"):
        IACClassifier(metric="chi2").fit(NOISE, LABELS)


def test_images_in_a_pipeline_and_a_grid_search_keep_their_labels_type():
    images, names = labelled(texture, TEXTURES, range(6))
    labels = [{"blobs": 2, "checks": 10, "stripes": 1}[name] for name in names]
    pipeline = make_pipeline(FunctionTransformer(), clone(ImageClassifier(size=48)))
    search = GridSearchCV(
        pipeline, {"imageclassifier__features": ["gvh_whole", "hog180,lbp_whole"]}, cv=2
    ).fit(images, labels)
    assert search.best_score_ == 1
    assert search.predict([texture(kind, 99) for kind in TEXTURES]).tolist() == [2, 10, 1]
