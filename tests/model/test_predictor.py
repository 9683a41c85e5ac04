import multiprocessing
import os
import pickle
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import featcomb_app
from extractors.frame import Frame
from extractors.names import feature
from featcomb_app import FeatcombError
from featcomb_app.features.config import stacked
from featcomb_app.images.decode import decode
from featcomb_app.learning.kernels.kernel import KERNELS
from featcomb_app.learning.solvers.svm import fit_svm
from featcomb_app.model.predictor import Predictor
from featcomb_app.model.scoring import Scorer
from tests.command import featcomb_json
from tests.pictures import TEXTURES, labelled, photo_like, save, texture


@pytest.fixture(scope="module")
def model(model_path):
    return featcomb_app.load(model_path)


def test_paths_pillow_images_and_arrays_agree(model, test_folder):
    path = test_folder / "stripes" / "stripes-100.png"
    with Image.open(path) as image:
        forms = [path, str(path), image, np.asarray(image), np.asarray(image.convert("RGB"))]
        rows = model.predict_proba(forms)
        assert [model.predict(form) for form in forms] == ["stripes"] * 5
    assert (rows == rows[0]).all() and rows[0].sum() == pytest.approx(1)
    assert model.predict(np.array([texture(kind, 300) for kind in TEXTURES])) == list(TEXTURES)
    assert model.predict([]) == []


def test_an_answer_depends_on_neither_batch_nor_jobs_nor_pickling(model_path, monkeypatch):
    monkeypatch.setattr("featcomb_app.model.predictor.SHARED_COST", 0)
    model = featcomb_app.load(model_path)
    images = labelled(texture, TEXTURES, range(300, 312))[0]
    alone = [model.classify(image, jobs=1)[0] for image in images]
    assert [model.classify(image, jobs=2)[0] for image in images] == alone
    assert model.classify(images, jobs=3) == alone == pickle.loads(pickle.dumps(model)).classify(images)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_classify_a_lone_image(model_path, monkeypatch):
    monkeypatch.setattr("featcomb_app.model.predictor.SHARED_COST", 0)
    model, image = featcomb_app.load(model_path), texture("checks", 300)
    in_parent = [model.predict(image, jobs=2) for _ in range(3)]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        in_child = pool.apply_async(model.predict, (image,), {"jobs": 2}).get(timeout=60)
    assert in_parent == [in_child] * 3 == ["checks"] * 3


@pytest.mark.parametrize("shape", [(1, 1), (20, 4000), (4000, 20)])
def test_odd_shapes_get_finite_answers(model, shape):
    (prediction,) = model.classify(photo_like(*shape))
    assert 1 / 3 <= prediction.confidence <= 1 and np.isfinite(prediction.familiarity)


def test_an_unreadable_image_is_a_row_in_classify_and_an_error_in_predict(model, tmp_path):
    images = [texture("checks", 300), tmp_path / "absent.png", texture("blobs", 300)]
    assert [(one.label, one.status == "error") for one in model.classify(images)] == [
        ("checks", False),
        ("", True),
        ("blobs", False),
    ]
    with pytest.raises(FeatcombError, match=r"absent\.png"):
        model.predict(images)


def test_only_the_selected_features_are_computed(train_folder, monkeypatch):
    model = featcomb_app.train(train_folder, features="hog180,ssm,gab,gvh", preset="paper")
    steps, shared = set(), Frame.shared
    monkeypatch.setattr(
        Frame, "shared", lambda frame, step, *rest: steps.add(step.__module__) or shared(frame, step, *rest)
    )
    model.predict(texture("checks", 300))
    modules = {"hog180": "hog", "ssm": "ssm", "gab": "gabor", "gvh": "gvh"}
    assert (
        {name for name, module in modules.items() if f"extractors.{module}" in steps}
        == set(model.summary.selected)
        != modules.keys()
    )


def test_primal_weights_score_as_the_kernel_does(train_folder):
    model = featcomb_app.train(train_folder, features="quick_fv", preset="paper").model
    (part,), config = model.head.base_kernels, model.config

    def features(sources):
        return stacked(
            config.extract([decode(source, config.view) for source in sources], [part.name]), [part.name]
        )

    stored, new = (
        features([train_folder / name for name in model.training.names]),
        features([texture("rings", 0)]),
    )
    rows = part.weighted_kernel(
        KERNELS[feature(part.name).metric]().cross_distances(new[part.name], stored[part.name])
    )
    labels = np.unique(model.training.labels, return_inverse=True)[1]
    among = part.weighted_kernel(part.kernel.pairwise_distances(stored[part.name]))
    bias = fit_svm(among, labels, 3)[1]
    np.testing.assert_allclose(
        Scorer(model.head.classifier)(new.get, 1).total,
        rows @ model.head.classifier.coefficients + bias,
        atol=0.02,
    )


def test_an_explanation_names_the_image_itself_and_adds_up(model, train_folder):
    (prediction,) = model.classify(train_folder / "checks" / "checks-3.png", explain=True)
    assert (prediction.explanation.neighbours[0].path, prediction.explanation.neighbours[0].label) == (
        "checks/checks-3.png",
        "checks",
    )
    assert prediction.explanation.features.keys() == set(model.summary.selected)
    head = model.model.head
    head = replace(head, classifier=replace(head.classifier, bias=np.zeros_like(head.classifier.bias)))
    (unbiased,) = Predictor(replace(model.model, head=head)).classify(texture("checks", 300), explain=True)
    first, second, _ = unbiased.top.values()
    assert sum(unbiased.explanation.features.values()) == pytest.approx(np.log(first / second), abs=1e-3)


def test_the_neighbours_shown_are_the_nearest_whatever_the_batch(model, monkeypatch):
    images = labelled(texture, TEXTURES, range(300, 304))[0]
    shown = [one.explanation.neighbours for one in model.classify(images, explain=True, jobs=1)]
    monkeypatch.setattr("featcomb_app.model.postprocessing.NEIGHBOURS_SHOWN", 10**6)
    for image, nearest in zip(images, shown, strict=True):
        everyone = model.classify(image, explain=True)[0].explanation.neighbours
        assert len(everyone) == model.summary.stored_images
        assert nearest == sorted(everyone, key=lambda neighbour: -neighbour.similarity)[:3]


def test_answers_below_the_minimum_confidence_are_unsure(model):
    (sure,) = model.classify(texture("checks", 301))
    assert sure.status == "ok"
    assert model.classify(texture("checks", 301), min_confidence=1) == [replace(sure, status="unsure")]


def test_confidences_agree_without_this_processors_own_routines(model, model_path, tmp_path):
    paths = [
        save(
            photo_like(41, 53, seed) // 2 + texture("checks", seed, 53)[:41, :, None] // 4,
            tmp_path / f"{seed}.png",
        )
        for seed in range(8)
    ]
    plain = featcomb_json(
        "classify", model_path, *paths, OPENCV_IPP="disabled", OPENCV_CPU_DISABLE="AVX512-SKX,AVX2"
    )
    np.testing.assert_allclose(
        [row["confidence"] for row in plain], model.predict_proba(paths).max(axis=1), atol=1e-3
    )
