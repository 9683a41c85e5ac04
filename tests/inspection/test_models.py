import json
import zipfile

import numpy as np
import pytest
from PIL import Image

import featcomb_app
from featcomb_app import FeatcombError
from featcomb_app.model.file import model_digest
from tests.command import featcomb, featcomb_json, rows_of
from tests.pictures import flaw_place, inspection_folder, save, surface


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    inspection_folder(folder / "train", range(24), range(100, 112), masks=True)
    inspection_folder(folder / "test", range(200, 212), range(300, 308), masks=True)
    return folder


@pytest.fixture(scope="module", params=["classes", "anomaly"])
def model(request, parts):
    path = parts / f"{request.param}.model"
    data = parts if request.param == "classes" else parts / "train" / "good"
    featcomb_app.train(data, task=request.param, preset="fast").save(path)
    return path


def holds(box, place):
    x, y, width, height = box
    return (
        x - 4 <= place[0] <= x + width + 4 and y - 4 <= place[1] <= y + height + 4 and max(width, height) < 60
    )


def test_a_small_defect_is_found_and_shown(model, parts, tmp_path):
    bad, good = featcomb_json(
        "classify", model, parts / "test/scratch/300.png", parts / "test/good/200.png", "--maps", tmp_path
    )
    assert good["label"] == "good" and bad["label"] in ("scratch", "anomaly") and bad["score"] > good["score"]
    assert holds(bad["box"], flaw_place(300)) and bad["regions"][0]["box"] == bad["box"]
    found, plain = (np.asarray(Image.open(one["map"])) for one in (bad, good))
    assert found.shape == (128, 160) and found[flaw_place(300)[::-1]] > max(128, plain.max())


def test_evaluate_measures_the_scores_and_the_maps(model, parts):
    result = featcomb_json("evaluate", model, parts)
    assert result["images"] == 20 and result["auroc"] > 0.98
    assert result["pixel_auroc"] > 0.95 and result["peak_on_defect"] > 0.8
    assert (
        result["operating_point"]["missed"]
        == 1 - result["per_class"][result["classes"][result["classes"][0] == "good"]]["recall"]
    )


def test_maps_follow_exif_rotation(model, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(surface(1, (130, 30))[0])).save(tmp_path / "turned.png", exif=exif)
    loaded = featcomb_app.load(model)
    assert holds(loaded.classify(tmp_path / "turned.png")[0].box, (130, 30))
    assert loaded.map_of(tmp_path / "turned.png").shape == (128, 160)


def test_boxes_and_maps_are_in_the_original_despite_a_crop(parts):
    cropped = featcomb_app.train(parts / "train" / "good", task="anomaly", crop=(48, 16, 112, 104))
    image = surface(1, (130, 60))[0]
    picture = cropped.map_of(image)
    assert holds(cropped.classify(image)[0].box, (130, 60))
    assert picture.shape == image.shape and not picture[:, :48].any() and picture[60, 130] > 128


def test_label_writes_scores_boxes_and_maps_and_never_labels_its_maps(model, tmp_path):
    for name in ("a/1.png", "b/1.png"):
        save(surface(ord(name[0]), (40, 50))[0], tmp_path / "new" / name)
    for _ in range(2):
        featcomb(
            "label",
            model,
            tmp_path / "new",
            "-o",
            tmp_path / "out.csv",
            "--maps",
            tmp_path / "new" / "maps",
            "--overwrite",
        )
    rows = rows_of(tmp_path / "out.csv")
    assert len(rows) == len({row["map"] for row in rows}) == 2
    assert all((tmp_path / row["map"]).is_file() and float(row["score"]) > 0 for row in rows)
    assert holds(list(map(int, rows[0]["box"].split(","))), (40, 50))


def test_the_cache_and_the_jobs_change_nothing(parts, model):
    first = featcomb_app.load(model)
    data = parts if first.summary.task == "classes" else parts / "train" / "good"
    for options in ({"jobs": 1, "cache": False}, {"jobs": 3}):
        assert model_digest(
            featcomb_app.train(data, task=first.summary.task, preset="fast", **options).model
        ) == model_digest(first.model)


def test_a_bad_image_among_the_good_is_named(tmp_path, caplog):
    inspection_folder(tmp_path, range(20), [])
    save(surface(7, (60, 60))[0], tmp_path / "good" / "hidden.png")
    trained = featcomb_app.train(tmp_path / "good", task="anomaly")
    assert trained.summary.inspection.suspects == ["hidden.png"] and "hidden.png" in caplog.text
    assert trained.predict(surface(8, (90, 40))[0]) == "anomaly"
    assert trained.classify(np.zeros((128, 160), np.uint8))[0].status == "unfamiliar"


def test_a_rate_moves_the_threshold(tmp_path, caplog):
    """Worn parts are a little rougher, so good and bad overlap, and a threshold has room to move."""
    random, data = np.random.default_rng(0), tmp_path / "train"

    def part(is_worn):
        return (
            random.normal(128, 20 + 3 * is_worn + random.normal(0, 2.5), (32, 32))
            .clip(0, 255)
            .astype(np.uint8)
        )

    for number in range(120):
        save(part(number % 2), data / ("good", "worn")[number % 2] / f"{number}.png")
    new = [part(number % 2) for number in range(200)]
    found = []
    for limit in ({"max_missed": 0.05}, {"max_missed": 0.3}, {"max_rejected": 0.05}):
        trained = featcomb_app.train(data, features="gvh_whole", preset="paper", **limit)
        figures, answers = trained.summary.inspection, trained.classify(new)
        assert figures.is_promised and figures.operating_point.missed <= limit.get("max_missed", 1)
        assert figures.operating_point.rejected <= limit.get("max_rejected", 1)
        assert [one.label != "good" for one in answers] == [one.score > figures.bar for one in answers]
        found.append((figures.bar, sum(one.label == "good" for one in answers)))
    thresholds, passed = zip(*found, strict=True)
    assert thresholds[0] < thresholds[1] < thresholds[2] and passed[0] < passed[1] < passed[2]
    assert "too few" not in caplog.text
    unsure = featcomb_app.train(
        data, features="gvh_whole", preset="paper", max_missed=0.01
    ).summary.inspection
    assert (
        "too few images to promise" in caplog.text and not unsure.is_promised and unsure.bar < thresholds[0]
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"good": "fine"}, "names no class"),
        ({"good": "none", "max_missed": 0.1}, "Which class"),
        ({"max_missed": 0.1, "max_rejected": 0.1}, "not both"),
        ({"max_missed": 5}, "between"),
        ({"task": "anomaly", "good": "scratch", "preset": "paper"}, "classes only"),
    ],
)
def test_an_option_that_cannot_apply_says_why(parts, options, cause):
    with pytest.raises(FeatcombError, match=cause):
        featcomb_app.train(parts, **options)


def test_one_class_points_to_anomaly_and_a_plain_model_has_no_maps(tmp_path, model_path):
    with pytest.raises(FeatcombError, match="--task anomaly"):
        featcomb_app.train(inspection_folder(tmp_path, range(4), []))
    with pytest.raises(FeatcombError, match="at least 10"):
        featcomb_app.train(tmp_path, task="anomaly")
    with pytest.raises(FeatcombError, match="no heatmaps"):
        featcomb_app.load(model_path).classify(surface(0)[0], maps=tmp_path / "maps")


def test_only_a_classifier_saves_a_classifier(model):
    with zipfile.ZipFile(model) as archive:
        manifest = json.loads(archive.read("model.json"))
    has_classifier = any(
        name.startswith(("classifier/", "novelty/", "sketches")) for name in manifest["arrays"]
    )
    assert has_classifier == bool(manifest["settings"]["head"]) == (model.stem == "classes")
    assert manifest["settings"]["rule"]["kind"] == "inspection"


def test_audit_takes_masks_and_names_an_option_that_it_lacks(tmp_path):
    data = inspection_folder(tmp_path / "data", range(6), range(100, 106))
    for path in data.glob("scratch/*.png"):
        save(np.full((128, 160), 255, np.uint8), tmp_path / "outlines" / path.name)
    result = featcomb_app.audit(
        data, masks=tmp_path / "outlines", clean=tmp_path / "clean.csv", features="gvh"
    )
    assert result.images == 12
    assert sum(row["mask"].startswith("outlines/") for row in rows_of(tmp_path / "clean.csv")) == 6
    for command in (featcomb_app.audit, featcomb_app.compare):
        with pytest.raises(FeatcombError, match="no option 'mask'"):
            command(data, mask=tmp_path / "outlines")
