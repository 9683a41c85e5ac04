import copy
import json
import pickle
import zipfile
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import featcomb_app
from featcomb_app import FeatcombError
from featcomb_app.cli.inspect import inspect
from featcomb_app.digests import content_digest
from featcomb_app.model.file import model_digest, read_model, write_model
from tests.pictures import texture
from tests.saved.format2 import make as format2
from tests.saved.make import PRESETS, answers

SAVED = Path(__file__).parents[1] / "saved"
ORIGINAL = SAVED / "fast.model"


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("altered") / "model"


def contents(path=ORIGINAL):
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read("model.json"))
        return manifest, {
            name: np.frombuffer(archive.read(f"{number}.bin"), layout["dtype"]).reshape(layout["shape"])
            for number, (name, layout) in enumerate(sorted(manifest["arrays"].items()))
        }


def forge(path, manifest, arrays, *, sign=True):
    """A file whose checksums are right, as a careful stranger would make it."""
    if sign:
        layouts = {name: {"dtype": array.dtype.str, "shape": array.shape} for name, array in arrays.items()}
        manifest = manifest | {"digest": content_digest(manifest["settings"], arrays), "arrays": layouts}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps(manifest))
        for number, name in enumerate(sorted(arrays)):
            archive.writestr(f"{number}.bin", arrays[name].tobytes())
    return path


def is_refused_or_sound(path):
    try:
        model = featcomb_app.load(path)
        inspect(path)
        (prediction,) = model.classify(texture("checks", 0), explain=bool(model.summary.selected))
    except FeatcombError as error:
        return "\n" not in str(error)
    return prediction.status == "error" or (
        0 <= (prediction.confidence or 0) <= 1 and np.isfinite(prediction.familiarity)
    )


@pytest.mark.parametrize("preset", PRESETS)
def test_saved_models_give_their_pinned_predictions(preset):
    pinned = json.loads((SAVED / "predictions.json").read_text(encoding="utf-8"))[preset]
    found = answers(featcomb_app.load(SAVED / f"{preset}.model"))
    np.testing.assert_allclose(found["probabilities"], pinned["probabilities"], atol=1e-3)
    np.testing.assert_allclose(found["familiarity"], pinned["familiarity"], atol=0.05)


@pytest.mark.parametrize("name", format2.NAMES)
def test_saved_models_of_each_task_give_their_pinned_predictions(name):
    pinned = json.loads((format2.FOLDER / "predictions.json").read_text(encoding="utf-8"))[name]
    found = format2.answers(featcomb_app.load(format2.FOLDER / f"{name}.model"), name)
    for one, expected in zip(found, pinned, strict=True):
        assert (one["label"], one["box"]) == (expected["label"], expected["box"])
        np.testing.assert_allclose(one["values"], expected["values"], atol=2e-3, rtol=2e-3)
        np.testing.assert_allclose(one["margins"], expected["margins"], atol=0.05)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_migrated_model_is_whole_and_can_be_saved_again(preset, scratch):
    manifest, arrays = contents(SAVED / f"{preset}.model")
    model = featcomb_app.load(SAVED / f"{preset}.model")
    assert model.model.training.names == manifest["settings"]["stored_names"]
    assert model.summary.estimated_accuracy == manifest["settings"]["summary"]["estimated_accuracy"]
    assert len(model.model.config.arrays()) == sum(name.startswith("vocabulary/") for name in arrays)
    scratch.unlink(missing_ok=True)
    model.save(scratch)
    assert contents(scratch)[0]["version"] == 3 and answers(featcomb_app.load(scratch)) == answers(model)


@pytest.mark.parametrize("name", format2.NAMES)
def test_a_model_of_format_2_is_the_same_once_saved_again(name, tmp_path):
    manifest, _ = contents(format2.FOLDER / f"{name}.model")
    model = featcomb_app.load(format2.FOLDER / f"{name}.model")
    model.save(tmp_path / "model")
    again = featcomb_app.load(tmp_path / "model")
    saved = contents(tmp_path / "model")[0]["settings"]
    for field in ("summary", "names", "labels", "decisions", "conditions", "inspector", "view"):
        assert saved[field] == manifest["settings"][field]
    assert format2.answers(again, name) == format2.answers(model, name)


def test_a_model_holds_no_absolute_path_and_survives_a_round_trip(model_path, train_folder, tmp_path):
    with zipfile.ZipFile(model_path) as archive:
        assert train_folder.name not in archive.read("model.json").decode()
    write_model(read_model(model_path), tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == model_path.read_bytes()


@given(st.integers(0, ORIGINAL.stat().st_size - 1))
def test_a_truncated_file_is_refused(scratch, length):
    scratch.write_bytes(ORIGINAL.read_bytes()[:length])
    with pytest.raises(FeatcombError, match="not a featcomb model, or is damaged"):
        read_model(scratch)


@settings(max_examples=150)
@given(st.integers(-1500, 3000), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_changes_nothing(scratch, position, flips):
    content = bytearray(ORIGINAL.read_bytes())
    content[position] ^= flips
    scratch.write_bytes(content)
    try:
        digest = model_digest(read_model(scratch))
    except FeatcombError:
        return
    assert digest == model_digest(read_model(ORIGINAL))


def places(value, path=()):
    if path:
        yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 1)):
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize(
    "value",
    [None, -1, 0, 10**6, 10**400, 1e300, float("nan"), "x\n", "hf:x", "ssm", [], [0], {}],
    ids=lambda value: repr(value)[:8],
)
def test_any_forged_setting_is_refused_or_sound(scratch, value):
    original, arrays = contents()
    for *route, last in places(original["settings"]):
        manifest = copy.deepcopy(original)
        holder = manifest["settings"]
        for key in route:
            holder = holder[key]
        holder[last] = value
        assert is_refused_or_sound(forge(scratch, manifest, arrays)), (route, last)


@pytest.mark.parametrize(
    ("name", "is_migrated"), [("tags", False), ("number", True), ("anomaly", False), ("defects", True)]
)
def test_any_forged_setting_of_another_task_is_refused_or_sound(tmp_path, scratch, name, is_migrated):
    path = format2.FOLDER / f"{name}.model"
    if is_migrated:
        write_model(read_model(path), path := tmp_path / "model")
    original, arrays = contents(path)
    for *route, last in places(original["settings"]):
        for value in (None, -1, 1e300, []):
            manifest = copy.deepcopy(original)
            reduce(getitem, route, manifest["settings"])[last] = value
            assert is_refused_or_sound(forge(scratch, manifest, arrays)), (route, last, value)


ALTERATIONS = [
    lambda array: array[:-1],
    lambda array: array[..., :-1],
    lambda array: array[None],
    lambda array: array[:0],
    lambda array: array.view(np.uint8),
    lambda array: np.zeros_like(array),
    lambda array: np.full(array.shape, np.nan, np.float32),
    lambda array: np.full(array.shape, -25, np.float32),
    lambda array: np.full(array.shape, 3e38, np.float32),
]


@pytest.mark.parametrize("alter", ALTERATIONS)
def test_any_forged_array_is_refused_or_sound(scratch, alter):
    manifest, arrays = contents()
    for name, array in arrays.items():
        assert is_refused_or_sound(forge(scratch, manifest, arrays | {name: alter(array)})), name


def test_refusals_name_their_cause(scratch):
    manifest, arrays = contents()
    huge = {"arrays": manifest["arrays"] | {"offsets": {"dtype": "<f4", "shape": [10**9, 10**9]}}}
    objects = {"arrays": manifest["arrays"] | {"offsets": {"dtype": "|O", "shape": [3]}}}
    for change, cause in (
        ({"version": 4}, "newer model format"),
        (huge, "arrays claim"),
        (objects, "dtype"),
        ({"digest": "0"}, "checksum"),
    ):
        with pytest.raises(FeatcombError, match=cause):
            read_model(forge(scratch, manifest | change, arrays, sign=False))


def test_an_absurd_accuracy_is_refused_before_anything_draws_it(scratch):
    manifest, arrays = contents()
    manifest["settings"]["summary"]["curves"]["dominant-set"][0]["accuracy"] = 1e9
    with pytest.raises(FeatcombError, match="accuracies"):
        read_model(forge(scratch, manifest, arrays))


def test_a_pickle_is_never_run(tmp_path):
    class Payload:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "model").write_bytes(pickle.dumps(Payload()))
    with pytest.raises(FeatcombError, match="not a featcomb model"):
        featcomb_app.load(tmp_path / "model")
    assert not (tmp_path / "ran").exists()


def test_a_failed_save_keeps_the_earlier_model(tmp_path):
    model = read_model(ORIGINAL)
    write_model(model, tmp_path / "model")
    with pytest.raises(ValueError, match="JSON"):
        calibration = msgspec.structs.replace(model.head.calibration, sharpness=np.inf)
        write_model(replace(model, head=replace(model.head, calibration=calibration)), tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert model_digest(read_model(tmp_path / "model")) == model_digest(model)
