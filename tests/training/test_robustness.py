import cv2
import numpy as np
import pytest

import featcomb_app
from featcomb_app import Channels, FeatcombError, ImageClassifier
from tests.pictures import TEXTURES, labelled, photo_like, save, texture, texture_folder


def fit(images, labels, preset="fast"):
    return ImageClassifier(preset, cache=False).fit(images, labels).model_


DRIFTS = {
    "blur": lambda image: cv2.GaussianBlur(image, (0, 0), 1),
    "noise": lambda image: image + np.random.default_rng(0).normal(0, 8, image.shape),
    "gain": lambda image: image * 0.7,
    "JPEG": lambda image: cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 35])[1], -1),
}


@pytest.mark.parametrize("kind", DRIFTS)
def test_mild_drift_changes_no_answer_and_is_not_unfamiliar(model_path, kind):
    images, labels = labelled(texture, TEXTURES, range(200, 210))
    answers = featcomb_app.load(model_path).classify(
        [DRIFTS[kind](image).clip(0, 255).astype(np.uint8) for image in images]
    )
    assert [one.label for one in answers] == labels
    assert np.mean([one.status == "unfamiliar" for one in answers]) <= 0.1


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("blur", lambda image: cv2.GaussianBlur(image, (0, 0), 1)),
        ("exposure", lambda image: image * 0.72),
        ("colour cast", lambda image: image * np.array([1.08, 1, 0.92])),
    ],
)
def test_a_drift_that_is_the_class_is_learned_and_named(kind, change):
    def make(label, seed):
        image = 0.5 * photo_like(48, 48, seed + 1000 * len(label)) + np.random.default_rng(seed).normal(
            64, 6, (48, 48, 1)
        )
        return (change(image) if label == "changed" else image).clip(0, 255).astype(np.uint8)

    model = fit(*labelled(make, ["plain", "changed"], range(24)))
    images, labels = labelled(make, ["plain", "changed"], range(100, 120))
    assert np.mean(np.array(model.predict(images)) == labels) >= 0.9
    assert kind in [result.kind for result in model.summary.drift if result.is_sensitive]


@pytest.mark.parametrize("preset", ["default", "fast", "paper"])
def test_a_blank_frame_is_always_unfamiliar(preset):
    model = fit(*labelled(texture, TEXTURES, range(6)), preset)
    noise = np.random.default_rng(0).integers(0, 3, (48, 48), np.uint8)
    answers = model.classify([noise, noise + 128, noise + 253])
    assert [(one.status, one.note) for one in answers] == [
        ("unfamiliar", f"a {kind} frame") for kind in ("black", "blank", "blown-out")
    ]
    assert bool(model.summary.drift) == (preset != "paper")


def test_label_says_why_so_many_are_unfamiliar(model_path, tmp_path, caplog):
    for seed in range(12):
        save((photo_like(48, 48, seed)[..., 0] * 0.35).astype(np.uint8), tmp_path / "new" / f"{seed}.png")
    assert featcomb_app.label(model_path, tmp_path / "new", tmp_path / "out.csv").statuses["unfamiliar"] > 8
    assert "darker" in caplog.text


def test_mirrored_copies_of_noise_are_held_out_together():
    noise = list(np.random.default_rng(0).integers(0, 256, (160, 48, 48), np.uint8))
    summary = fit(noise + [image[:, ::-1] for image in noise], np.arange(320) % 2).summary
    assert summary.related_groups == 160 and summary.estimated_accuracy < 0.6  # Chance is 50% give or take 4.


def test_evaluate_leaves_out_training_images_and_their_near_duplicates(tmp_path):
    for seed in range(16):
        save(photo_like(64, 80, seed), tmp_path / "train" / "ab"[seed % 2] / f"{seed}.png")
    model = featcomb_app.train(tmp_path / "train", preset="fast")
    with pytest.raises(FeatcombError, match="trained on all 16"):
        featcomb_app.evaluate(model, tmp_path / "train")
    for seed, pixels in enumerate(
        [photo_like(64, 80, 0), photo_like(64, 80, 1)[:, ::-1], photo_like(64, 80, 50)]
    ):
        save(pixels, tmp_path / "test" / "ab"[seed % 2] / f"{seed}.png")
    result = featcomb_app.evaluate(model, tmp_path / "test")
    assert (result.images, result.trained_on, result.related_shots) == (1, 2, 1)
    assert result.thresholds[0].images == 1 - result.unfamiliar


@pytest.mark.parametrize("channels", [2, 7])
def test_classes_that_differ_in_the_last_channel_alone_are_learned(channels):
    def stack(kind, seed):
        others = [texture("blobs", 100 * seed + at + 7777 * len(kind), 32) for at in range(channels - 1)]
        return Channels(np.dstack([*others, texture(kind, seed, 32)]))

    images, labels = labelled(stack, ["checks", "stripes"], range(50, 58))
    assert fit(*labelled(stack, ["checks", "stripes"], range(10))).predict(images) == labels


def test_retraining_says_what_the_earlier_model_had(tmp_path, caplog):
    data = texture_folder(tmp_path / "data", range(5))
    featcomb_app.train(data, preset="fast").save(tmp_path / "first")
    (data / "blobs" / "blobs-2.png").rename(data / "blobs" / "renamed.png")
    featcomb_app.train(data, from_model=tmp_path / "first")
    assert "earlier model" not in caplog.text
    (data / "blobs" / "blobs-0.png").unlink()
    (data / "blobs" / "blobs-1.png").rename(data / "checks" / "blobs-1.png")
    featcomb_app.train(data, from_model=tmp_path / "first")
    assert (
        "missing, such as blobs/blobs-0.png" in caplog.text
        and "blobs-1.png (blobs, now checks)" in caplog.text
    )
