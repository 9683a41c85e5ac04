import inspect
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.utils import get_tags

import featcomb_app
from extractors import names
from extractors.builders import histogram
from extractors.encoding.counting import count_codes
from extractors.frame import gray_bytes
from featcomb_app import BGR, FeatcombError, IACClassifier, ImageClassifier
from tests.command import COMMAND, featcomb_json, rows_of
from tests.duplicates.shots import noisy, scene
from tests.pictures import photo_like, save, texture_folder


def test_bytes_streams_pipes_and_bgr_give_the_answer_of_the_file(model_path, tmp_path):
    model, path = featcomb_app.load(model_path), save(photo_like(), tmp_path / "photo.png")
    forms = [path, path.read_bytes(), io.BytesIO(path.read_bytes()), BGR(photo_like()[..., ::-1])]
    rows = model.predict_proba(forms)
    assert (rows == rows[0]).all()
    for name in ("-", "/dev/stdin"):
        piped = subprocess.run(
            [*COMMAND, "classify", model_path, name], input=path.read_bytes(), capture_output=True, check=True
        )
        assert piped.stdout.decode().startswith(f"{name}: {model.predict(path)} {rows[0].max():.1%}")


def test_each_function_gives_what_its_command_prints(model_path, train_folder, test_folder, tmp_path):
    assert (
        featcomb_app.evaluate(model_path, test_folder).confusion
        == featcomb_json("evaluate", model_path, test_folder)["confusion"]
    )
    labelled = featcomb_app.label(model_path, test_folder, tmp_path / "out.csv")
    assert labelled.images == len(rows_of(tmp_path / "out.csv")) == 18
    compared = featcomb_app.compare(
        train_folder, methods=["average-least-squares", "iac"], splits=1, features="lbp,quick_fv"
    )
    assert [(one.name, one.accuracy > 0.9) for one in compared.rounds[0].methods] == [
        ("average-least-squares", True),
        ("iac", True),
    ]


def test_a_frame_is_data_and_a_numpy_integer_is_a_seed(train_folder):
    paths = sorted(train_folder.glob("*/*"))
    frame = pd.DataFrame({"path": map(str, paths), "label": [path.parent.name for path in paths]})
    model = featcomb_app.train(frame, features="lbp_whole", seed=np.int64(3))
    assert model.summary.seed == 3 and featcomb_app.audit(frame, features="lbp_whole").images == 36
    estimator = ImageClassifier(features="lbp_whole", seed=np.uint8(3)).fit(frame[["path"]], frame["label"])
    assert estimator.score(frame[["path"]], frame["label"]) == 1 and get_tags(estimator).input_tags.string


def test_a_histogram_of_side_16_is_saved_and_loaded(train_folder, tmp_path, monkeypatch):
    fine = histogram("fine", lambda frame: count_codes(frame.shared(gray_bytes) >> 7, 16)[..., :2], "gvh")
    monkeypatch.setitem(names.FEATURES, "side16", fine)
    model = featcomb_app.train(train_folder, features="side16", cache=False)
    model.save(tmp_path / "model")
    assert featcomb_app.load(tmp_path / "model").classify(photo_like()) == model.classify(photo_like())


def test_compare_holds_copies_out_together(tmp_path):
    """On 160 scenes, chance is 50% give or take 4. A copy in training would make its twin right."""
    for seed in range(160):
        for copy in range(2):
            save(photo_like(32, 32, seed), tmp_path / "ab"[seed % 2] / f"{seed}-{copy}.png")
    (result,) = (
        featcomb_app.compare(tmp_path, methods="average", features="hog180", splits=4).rounds[0].methods
    )
    assert result.accuracy < 0.58


def test_compare_takes_the_fixed_camera_data_that_train_takes(tmp_path, caplog):
    for number in range(32):
        save(noisy(scene(number % 4, 64, 64), number), tmp_path / "abcd"[number % 4] / f"{number}.png")
    assert featcomb_app.train(tmp_path, features="hog180").summary.estimated_accuracy == 1
    caplog.clear()
    (result,) = featcomb_app.compare(tmp_path, methods="average", features="hog180").rounds
    assert (result.methods[0].accuracy, result.test_images) == (1, 16) and "fixed camera" in caplog.text


def test_a_clean_list_is_ready_to_train_on(tmp_path):
    data = texture_folder(tmp_path / "data" / "train", range(6)).parent
    texture_folder(data / "test", range(50, 53))
    for place, pixels in {
        "train/blobs/a": photo_like(seed=1),
        "test/blobs/mirrored": photo_like(seed=1)[:, ::-1],
        "train/blobs/b": photo_like(seed=2),
        "train/blobs/b-again": photo_like(seed=2),
        "train/blobs/c": photo_like(seed=3),
        "train/checks/c": photo_like(seed=3),
    }.items():
        save(pixels, data / f"{place}.png")
    result = featcomb_app.audit(data, clean=tmp_path / "clean.csv", features="lbp_whole")
    rows = {row["path"].rpartition("/")[2]: row for row in rows_of(tmp_path / "clean.csv")}
    assert len(result.related) == 1 and len(rows) == 27 + 3 and "c.png" not in rows
    assert (rows["a.png"]["group"], "train") == (rows["mirrored.png"]["group"], rows["mirrored.png"]["split"])
    model = featcomb_app.train(tmp_path / "clean.csv", features="lbp_whole")
    assert featcomb_app.evaluate(model, tmp_path / "clean.csv").images == 9
    with pytest.raises(FeatcombError, match="exists"):
        featcomb_app.audit(data, clean=tmp_path / "clean.csv")
    leaks = featcomb_app.audit(data / "train" / "..", against=data / "test", features="lbp_whole").leaks
    assert len({leak.path for leak in leaks}) == len(leaks) == 9 + 2


@pytest.mark.parametrize(
    "call",
    [
        lambda data, model: featcomb_app.train(None),
        lambda data, model: featcomb_app.train([3]),
        lambda data, model: featcomb_app.train(data, jobs="two"),
        lambda data, model: featcomb_app.train(data, features="nothing"),
        lambda data, model: featcomb_app.train(data, features=7),
        lambda data, model: featcomb_app.train(data, task="colours"),
        lambda data, model: featcomb_app.train(data, crop="1,2"),
        lambda data, model: featcomb_app.load(None),
        lambda data, model: featcomb_app.load(model).predict(None),
        lambda data, model: featcomb_app.load(model).predict(b"no image"),
        lambda data, model: featcomb_app.load(model).classify(photo_like(), top="3"),
        lambda data, model: featcomb_app.compare(data, splits=0),
        lambda data, model: ImageClassifier().fit([photo_like()] * 2, [0.5, 1.5]),
        lambda data, model: IACClassifier(blocks=[9]).fit(np.ones((4, 2)), [0, 1, 0, 1]),
    ],
)
def test_bad_input_is_a_featcomb_error(call, train_folder, model_path):
    with pytest.raises(FeatcombError):
        call(train_folder, model_path)


def test_every_public_function_documents_its_parameters():
    functions = [
        one for name in featcomb_app.__all__ if inspect.isfunction(one := getattr(featcomb_app, name))
    ]
    assert len(functions) >= 6
    for function in functions:
        assert not [name for name in inspect.signature(function).parameters if name not in function.__doc__]


def test_using_the_library_leaves_the_process_as_it_was(model_path):
    script = f"""
import logging, sys, warnings, numpy, numba, scipy.linalg, PIL.Image
before = list(warnings.filters)
import featcomb_app
featcomb_app.load({str(model_path)!r}).predict(numpy.zeros((32, 32), numpy.uint8))
assert not [one for one in warnings.filters if one not in before and "PIL" in repr(one)]
assert not logging.getLogger("tifffile").handlers and not logging.getLogger("distributed").level
assert not {{"pandas", "fastapi", "sklearn"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
