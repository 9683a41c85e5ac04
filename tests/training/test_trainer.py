import logging
import shutil
from functools import partial

import numpy as np
import pytest
from PIL import Image
from sklearn.kernel_ridge import KernelRidge

import featcomb_app
from extractors.names import feature
from featcomb_app import FeatcombError, ImageClassifier
from featcomb_app.features import store
from featcomb_app.features.config import stacked
from featcomb_app.features.synthetic_outliers import synthetic_outlier
from featcomb_app.images.decode import decode
from featcomb_app.learning.methods import Method
from featcomb_app.learning.solvers import landmarks
from featcomb_app.learning.solvers.least_squares import OFFSET
from featcomb_app.model.file import model_digest
from featcomb_app.model.scoring import Scorer
from tests.pictures import TEXTURES, arrow, labelled, photo_like, save, texture, texture_folder, tinted

FEW = "hog180,lbp_whole,quick_fv,quick_cov"


def fit(images, labels, groups=None, **options):
    return ImageClassifier(cache=False, **options).fit(images, labels, groups).model_


def accuracy(model, images, labels):
    return np.mean(np.array(model.predict(images)) == labels)


@pytest.mark.parametrize("preset", ["default", "paper", "fast"])
def test_the_same_seed_gives_the_same_file_whatever_the_jobs_and_the_cache(
    train_folder, test_folder, tmp_path, preset
):
    files = []
    for jobs, cache in ((1, False), (3, True), (2, True)):
        model = featcomb_app.train(train_folder, preset=preset, jobs=jobs, cache=cache)
        model.save(tmp_path / "model")
        files.append((tmp_path / "model").read_bytes())
    assert files[0] == files[1] == files[2]
    paths = sorted(test_folder.glob("*/*"))
    assert model.predict(paths) == [path.parent.name for path in paths]


def test_names_and_formats_of_files_have_no_say(train_folder, test_folder, tmp_path):
    for number, path in enumerate(sorted(train_folder.glob("*/*"), reverse=True)):
        pixels = np.asarray(Image.open(path))
        twin = pixels.astype(np.uint16) * 257 if number % 2 else np.dstack([pixels] * 3)
        save(twin, tmp_path / path.parent.name / f"{number}.tif")
    one, other = (
        featcomb_app.train(folder, features=FEW, cache=False) for folder in (train_folder, tmp_path)
    )
    paths = sorted(test_folder.glob("*/*"))
    np.testing.assert_array_equal(one.predict_proba(paths), other.predict_proba(paths))


@pytest.mark.parametrize("preset", ["default", "fast"])
def test_a_left_arrow_is_told_from_a_right_one(preset):
    model = fit(*labelled(arrow, ["left", "right"], range(12)), preset=preset)
    assert accuracy(model, *labelled(arrow, ["left", "right"], range(50, 70))) == 1


def test_colour_is_used_where_there_is_some_and_skipped_where_there_is_none(model_path):
    def coloured(kind, seed):
        shades = {"red": (0.9, 0.35, 0.5), "green": (0.3, 0.66, 0.5)}[kind]
        return (texture("blobs", seed + 1000 * len(kind))[..., None] * shades).astype(np.uint8)

    model = fit(*labelled(coloured, ["red", "green"], range(8)))
    assert accuracy(model, *labelled(coloured, ["red", "green"], range(50, 60))) == 1
    assert "colour" in [score.name for score in model.summary.features]
    assert not [score for score in featcomb_app.load(model_path).summary.features if "colour" in score.name]


def faint(kind, seed):
    """Classes that overlap."""
    noise = np.random.default_rng([seed, len(kind)]).normal(128, 40, (32, 32))
    return (noise + 0.22 * (texture(kind, seed, 32) - 128.0)).clip(0, 255).astype(np.uint8)


def test_a_class_twenty_times_smaller_is_not_swamped():
    common, rare = labelled(faint, ["blobs"], range(300)), labelled(faint, ["stripes"], range(15))
    model = fit(common[0] + rare[0], common[1] + rare[1], preset="fast")
    recalls = [accuracy(model, *labelled(faint, [kind], range(1000, 1100))) for kind in ("blobs", "stripes")]
    assert min(recalls) > 0.7 and abs(recalls[0] - recalls[1]) < 0.2, recalls
    assert min(recalls) < 1, "the classes must overlap for this to show anything"


def test_a_small_defect_in_a_large_frame(caplog):
    def frame(kind, seed):
        random = np.random.default_rng([seed, len(kind)])
        pixels = random.normal(120, 3, (900, 1200)).astype(np.uint8)
        if kind == "defect":
            y, x = random.integers(20, 70, 2)
            pixels[y : y + 10, 1100 + x : 1110 + x] = 230  # In a corner, which a centre crop would lose.
        return pixels

    train, test = (labelled(frame, ["good", "defect"], seeds) for seeds in (range(10), range(20, 26)))
    assert accuracy(fit(*train, size=224), *test) == 1
    assert "shrunk 4.6-fold" in caplog.text
    caplog.clear()
    cropped = fit(*train, crop=(1100, 0, 100, 100), preset="fast")
    assert accuracy(cropped, *test) == 1 and "shrunk" not in caplog.text


@pytest.mark.parametrize("relation", ["copies", "groups"])
def test_grouped_images_do_not_inflate_the_estimate(relation):
    scenes = [photo_like(56, 56, seed) for seed in range(160)]
    if relation == "copies":
        images = [
            np.asarray(Image.fromarray(scene).resize((side, side)))
            for scene in scenes
            for side in (56, 50, 46)
        ]
    else:
        # Nothing in the pixels links a group's images but their colour.
        tints = np.random.default_rng(0).uniform(0.2, 1, (160, 3))
        images = [(texture("blobs", at)[..., None] * tints[at // 3]).astype(np.uint8) for at in range(480)]
    scene_of = np.repeat(np.arange(160), 3)
    summary = fit(
        images, scene_of % 2, scene_of if relation == "groups" else None, features=f"{FEW},colour"
    ).summary
    assert summary.estimated_accuracy < 0.6  # On 160 scenes, chance is 50% give or take 4.
    if relation == "groups":
        assert fit(images, scene_of % 2, features=f"{FEW},colour").summary.estimated_accuracy > 0.75


def test_unfamiliar_images_keep_their_best_label(model_path):
    model = featcomb_app.load(model_path)
    foreign = model.classify([np.zeros((48, 48), np.uint8), arrow("left", 0), np.full((1, 1), 200, np.uint8)])
    assert all(one.status == "unfamiliar" and one.label in TEXTURES for one in foreign)
    familiar = model.classify(labelled(texture, TEXTURES, range(200, 240))[0])
    assert np.mean([one.status == "unfamiliar" for one in familiar]) < 0.1


def test_the_novelty_detector_tells_outliers_from_new_images_of_the_classes(model_path):
    model = featcomb_app.load(model_path).model
    images = labelled(texture, TEXTURES, range(200, 210))[0]
    images += [synthetic_outlier(image, np.random.default_rng(at)) for at, image in enumerate(images)]
    names = model.summary.selected
    rows = model.config.extract([decode(image, model.config.view) for image in images], names)
    real, outliers = Scorer(model.head.novelty_detector)(stacked(rows, names).get, len(rows)).total.reshape(
        2, -1
    )
    assert np.mean(outliers[:, None] > real) > 0.95


def test_a_sample_and_files_on_disk_give_the_exact_fit_of_all_the_images(monkeypatch):
    images, labels = labelled(faint, TEXTURES, range(20))
    ridges, fit_kernel = [], Method.fit
    monkeypatch.setattr(
        "featcomb_app.training.trainer.method_for", lambda preset: partial(Method, sample_size=48)
    )
    monkeypatch.setattr("featcomb_app.training.augmented_rows.MOST_COPIES", 0)
    monkeypatch.setattr(Method, "fit", lambda *given: ridges.append(given[3].ridge) or fit_kernel(*given))
    in_memory = fit(images, labels, features=FEW).model
    monkeypatch.setattr(store, "IN_MEMORY_BYTES", 0)
    assert model_digest(fit(images, labels, features=FEW).model) == model_digest(in_memory)

    config, parts, names = in_memory.config, in_memory.head.base_kernels, in_memory.summary.selected
    pixels = [decode(image, config.view) for image in images + labelled(faint, TEXTURES, range(50, 53))[0]]
    values = stacked(config.extract(pixels, names), names)
    kernel = OFFSET + sum(
        part.weighted_kernel(part.kernel.pairwise_distances(feature(part.name).unpack(values[part.name])))
        for part in parts
    )
    targets = (np.array(labels)[:, None] == TEXTURES) - 1 / 3
    exact = (
        KernelRidge(alpha=ridges[0], kernel="precomputed")
        .fit(kernel[:60, :60], targets)
        .predict(kernel[60:, :60])
    )
    np.testing.assert_allclose(Scorer(in_memory.head.classifier)(values.get, 69).total[60:], exact, atol=0.01)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_large_set_moves_to_landmarks(monkeypatch, tmp_path, preset):
    monkeypatch.setattr(landmarks, "EXACT_LIMIT", 50)
    monkeypatch.setattr(landmarks, "LANDMARKS", 30)
    monkeypatch.setattr("featcomb_app.learning.pipeline.HELD_OUT", 30)
    monkeypatch.setattr("featcomb_app.training.candidates.CHUNK", 25)
    fit(*labelled(texture, TEXTURES, range(40)), features=FEW, preset=preset).save(tmp_path / "model")
    model = featcomb_app.load(tmp_path / "model")
    assert (model.summary.images, model.summary.stored_images) == (120, 30)
    assert model.summary.estimated_accuracy > 0.9
    assert accuracy(model, *labelled(texture, TEXTURES, range(100, 110))) == 1


@pytest.mark.parametrize("preset", ["default", "paper", "fast"])
def test_one_image_a_class_trains_without_an_estimate(preset, caplog, tmp_path):
    images = [np.zeros((1, 1), np.uint8), tinted(texture("checks", 0), 0), photo_like(20, 4000)]
    fit(images, ["dot", "checks", "strip"], preset=preset).save(tmp_path / "model")
    model = featcomb_app.load(tmp_path / "model")
    assert model.summary.estimated_accuracy is None and "can't be estimated" in caplog.text
    assert model.predict(images) == ["dot", "checks", "strip"]


def test_plain_frames_of_one_camera_are_told_by_brightness():
    def frame(kind, seed):
        return (
            np.random.default_rng(seed)
            .normal({"dim": 900, "bright": 1500}[kind], 20, (32, 32))
            .astype(np.uint16)
        )

    model = fit(*labelled(frame, ["dim", "bright"], range(8)))
    assert model.model.config.view.intensity_range is not None
    assert accuracy(model, *labelled(frame, ["dim", "bright"], range(20, 25))) == 1


def test_awkward_classes(tmp_path, caplog):
    texture_folder(tmp_path, range(6))
    save(texture("rings", 0), tmp_path / "007" / "only.png")
    shutil.copy(tmp_path / "blobs" / "blobs-0.png", tmp_path / "checks" / "twin.png")
    (tmp_path / "NA").mkdir()
    (tmp_path / "NA" / "empty.png").touch()
    with caplog.at_level(logging.INFO):
        summary = featcomb_app.train(tmp_path, features=FEW).summary
    assert [(row.name, row.images, row.recall) for row in summary.per_class][:2] == [
        ("007", 1, None),
        ("blobs", 5, 1),
    ]
    for message in ("more than one class", "twin.png", "empty.png", "The class NA is left out"):
        assert message in caplog.text


def test_a_single_class_is_refused(tmp_path):
    with pytest.raises(FeatcombError, match=r"only one class \(blobs\)"):
        featcomb_app.train(texture_folder(tmp_path, range(3), ["blobs"]))


@pytest.mark.parametrize("coding", ["llc", "super-vector", "improved-fisher"])
def test_a_coding_is_saved_in_the_model(train_folder, test_folder, tmp_path, coding):
    featcomb_app.train(train_folder, features="sift", coding=coding, pooling="sum", words=16).save(
        tmp_path / "model"
    )
    model = featcomb_app.load(tmp_path / "model")
    assert model.summary.selected == [f"sift:{coding}:sum:16"]
    assert model.predict(test_folder / "checks" / "checks-100.png") == "checks"
