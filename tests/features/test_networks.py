"""The tests that need PyTorch are skipped without it, unless ``FEATCOMB_TEST_DEEP`` is set."""

import os
import shutil
import zipfile
from importlib.util import find_spec

import numpy as np
import pytest

import featcomb_app
from extractors import pretrained
from extractors.errors import FeatureError
from featcomb_app.features import networks
from tests.command import error_of, featcomb, featcomb_json
from tests.pictures import photo_like

DINO = "hf:facebook/dinov2-small"
deep = pytest.mark.skipif(
    not (os.environ.get("FEATCOMB_TEST_DEEP") or find_spec("torch")), reason="needs the deep extra"
)


def tiny_network(folder, seed):
    import torch
    import transformers

    torch.manual_seed(seed)
    settings = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1])
    transformers.ResNetModel(settings).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text('{"size": 48, "image_mean": 0.5, "image_std": 0.25}')
    return folder


def test_without_the_extra_the_error_says_what_to_install(train_folder, monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    with pytest.raises(FeatureError, match=r"pip install '\.\[deep\]'"):
        featcomb_app.train(train_folder, features=f"+{DINO}")


@deep
def test_dinov2_joins_the_ranking_and_a_model_alone_downloads_nothing(train_folder, test_folder, tmp_path):
    summary = featcomb_json("train", train_folder, "-o", tmp_path / "model", "--features", f"gvh,{DINO}")
    assert DINO in summary["selected"] and summary["estimated_accuracy"] > 0.95
    image = test_folder / "checks" / "checks-100.png"
    assert ": checks" in featcomb("classify", tmp_path / "model", image).stdout
    assert "hf download facebook/dinov2-small" in error_of(
        "classify", tmp_path / "model", image, HF_HUB_CACHE=str(tmp_path / "hub")
    )
    assert not list(tmp_path.glob("hub/**/*.json"))


@deep
def test_the_network_sees_the_whole_frame_and_not_the_rest_of_its_batch():
    network, image = networks.open_network(networks.fetch(DINO)[1]), photo_like(32, 320)
    marked = image.copy()
    marked[:, :20] = 0
    plain, changed = network.embed([image, marked])
    assert np.linalg.norm(plain - changed) > 0.05 * np.linalg.norm(plain)
    np.testing.assert_array_equal(network.embed([image])[0], plain)


@deep
def test_a_folder_moves_with_its_model_and_other_weights_are_refused(train_folder, test_folder, tmp_path):
    folder = tiny_network(tmp_path / "here" / "net", 0)
    featcomb_app.train(train_folder, features=f"hf:{folder}").save(tmp_path / "here" / "model")
    with zipfile.ZipFile(tmp_path / "here" / "model") as archive:
        assert tmp_path.name not in archive.read("model.json").decode()
    image = test_folder / "checks" / "checks-100.png"
    for place in ("moved", "changed"):
        shutil.copytree(tmp_path / "here", tmp_path / place)
    shutil.rmtree(tmp_path / "here")
    assert featcomb_app.load(tmp_path / "moved" / "model").predict(image) == "checks"
    tiny_network(tmp_path / "changed" / "net", 1)
    with pytest.raises(ValueError, match="not those that the model was trained with"):
        featcomb_app.load(tmp_path / "changed" / "model").predict(image)


@deep
def test_a_networks_own_code_is_never_run(train_folder, tmp_path):
    folder = tiny_network(tmp_path / "net", 0)
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.A", "AutoModel": "own.B"}}'
    )
    with pytest.raises(FeatureError, match="not a transformers vision model"):
        featcomb_app.train(train_folder, features=f"hf:{folder}")
    assert not (tmp_path / "ran").exists()
