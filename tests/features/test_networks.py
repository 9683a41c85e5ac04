"""The tests that need PyTorch are skipped without it, unless ``FEATCOMB_TEST_DEEP`` is set."""

import hashlib
import json
import os
import shutil
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import cv2
import numpy as np
import pytest

import featcomb_app
from extractors.errors import FeatureError
from extractors.networks import pretrained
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


TRANSFORMER = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
SQUARE = {"height": 32, "width": 32}
#: The model, its settings, its processor's settings, the size of its input, and its grid of patches.
KINDS = {
    "masked": (
        "ViTMAE",
        TRANSFORMER | {"image_size": 32, "patch_size": 8},
        {"size": SQUARE},
        (32, 32),
        (4, 4),
    ),
    "not square": (
        "ViT",
        TRANSFORMER | {"image_size": (48, 32), "patch_size": 8},
        {"size": {"height": 48, "width": 32}, "resample": 3, "image_std": [0.2, 0.3, 0.4]},
        (48, 32),
        (6, 4),
    ),
    "crop that is not made": (
        "Beit",
        TRANSFORMER | {"image_size": 32, "patch_size": 8},
        {"size": SQUARE, "crop_size": 24, "do_center_crop": False},
        (32, 32),
        (4, 4),
    ),
    "blue first": (
        "MobileViT",
        {"hidden_sizes": [8, 8, 8], "neck_hidden_sizes": [8] * 7, "initializer_range": 0.5},
        {"size": 64, "crop_size": 64},
        (64, 64),
        (4, 4),
    ),
    "windows": (
        "Swin",
        {"image_size": 32, "embed_dim": 8, "depths": [1, 1], "num_heads": [1, 1], "window_size": 2},
        {"size": SQUARE},
        (32, 32),
        (4, 4),
    ),
}


def saved_kind(folder, kind, settings_file="preprocessor_config.json"):
    import torch
    import transformers

    name, settings, processing, *_ = KINDS[kind]
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(getattr(transformers, f"{name}Config")(**settings)).eval()
    model.save_pretrained(folder)
    processor = "ViT" if name in ("ViTMAE", "Swin") else name
    processing = processing | {"image_processor_type": f"{processor}ImageProcessor"}
    is_nested = settings_file == "processor_config.json"
    (folder / settings_file).write_text(
        json.dumps({"image_processor": processing} if is_nested else processing)
    )
    return model


def opened(folder):
    return networks.open_network(networks.fetch(f"hf:{folder}")[1])


@pytest.fixture
def full_precision(monkeypatch):
    import torch

    monkeypatch.setattr(pretrained, "hardware", lambda: ("cpu", torch.float32))


@deep
@pytest.mark.parametrize("settings_file", ["preprocessor_config.json", "processor_config.json"])
@pytest.mark.parametrize("kind", KINDS)
def test_embeddings_and_patches_are_those_of_the_own_processor(tmp_path, full_precision, kind, settings_file):
    import torch
    import transformers

    model, (*_, shape, grid) = saved_kind(tmp_path, kind, settings_file), KINDS[kind]
    image = photo_like(2 * shape[0], 2 * shape[1])
    processor = transformers.AutoImageProcessor.from_pretrained(tmp_path, backend="pil")
    model.config.mask_ratio = 0.0
    with torch.no_grad():
        states = model(processor(image, return_tensors="pt")["pixel_values"]).last_hidden_state.numpy()
    expected = (
        states.mean(axis=(2, 3)) if states.ndim == 4 else np.hstack([states[:, 0], states.mean(axis=1)])
    )
    network = opened(tmp_path)
    np.testing.assert_allclose(network.embed([image]), expected, atol=1e-4 * np.abs(expected).max())

    marked = image.copy()
    marked[: image.shape[0] // grid[0], -image.shape[1] // grid[1] :] = 255
    patches = network.patches([image, marked, image])
    assert patches.shape[:3] == (3, *grid)
    np.testing.assert_allclose(patches[0], patches[2], atol=1e-4 * np.abs(patches).max())
    if kind != "blue first":  # Its random layers spread the change far.
        assert np.linalg.norm(patches[0] - patches[1], axis=2).argmax() == grid[1] - 1


@deep
def test_a_model_of_format_1_keeps_its_preparation(tmp_path, full_precision):
    import torch

    model, image = saved_kind(tmp_path, "blue first"), photo_like(90, 70)
    files = ("model.safetensors", "config.json", "preprocessor_config.json")
    digest = hashlib.sha256(
        b"".join(hashlib.sha256((tmp_path / name).read_bytes()).digest() for name in files)
    )
    square = cv2.resize(image, (64, 64), interpolation=cv2.INTER_CUBIC) / np.float32(255)
    with torch.no_grad():
        expected = model(torch.from_numpy(square).permute(2, 0, 1)[None]).last_hidden_state.mean(dim=(2, 3))
    network = networks.open_network(networks.Weights(str(tmp_path), None, digest.hexdigest()))
    np.testing.assert_allclose(network.embed([image]), expected, atol=1e-4 * float(expected.abs().max()))
    assert networks.fetch(f"hf:{tmp_path}")[1].digest != digest.hexdigest()


@deep
def test_a_processor_that_needs_torchvision_is_followed_by_its_settings(tmp_path, full_precision):
    import torch
    import transformers

    model = transformers.DINOv3ViTModel(transformers.DINOv3ViTConfig(num_register_tokens=4, **TRANSFORMER))
    model.eval().save_pretrained(tmp_path)
    settings = {"image_processor_type": "DINOv3ViTImageProcessor", "size": SQUARE, "resample": 2}
    settings |= {"do_resize": True, "do_rescale": True, "rescale_factor": 1 / 255, "do_normalize": True}
    settings |= {"image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    image = photo_like(32, 32)
    with torch.no_grad():
        states = model(torch.from_numpy(image).permute(2, 0, 1)[None] / 255 * 4 - 2).last_hidden_state
    np.testing.assert_allclose(
        opened(tmp_path).patches([image]), states[:, 5:].reshape(1, 2, 2, -1), atol=1e-4
    )


@deep
def test_weights_that_would_be_random_are_refused(tmp_path):
    saved_kind(tmp_path, "not square")
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 2}))
    with pytest.raises(FeatureError, match="would be random"):
        opened(tmp_path)


@deep
def test_overlapping_calls_leave_threads_and_logging_as_they_were(tmp_path):
    import torch
    from transformers import logging

    def settings():
        return torch.get_num_threads(), logging.get_verbosity(), logging.is_progress_bar_enabled()

    def use(folder):
        network = opened(folder)
        together.wait()
        for _ in range(10):
            network.embed([photo_like()])
        return torch.get_num_threads()

    folders, together = [tiny_network(tmp_path / str(seed), seed) for seed in range(3)], threading.Barrier(3)
    usual = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        before = settings()
        with ThreadPoolExecutor(3) as pool, ThreadPoolExecutor(1) as later:
            assert list(pool.map(use, folders)) == [3, 3, 3]
            assert later.submit(settings).result() == settings() == before
    finally:
        torch.set_num_threads(usual)


@deep
@pytest.mark.parametrize("is_native", [False, True])
def test_a_gpu_uses_bfloat16_only_where_it_is_native(monkeypatch, is_native):
    import torch

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(
        torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation or is_native
    )
    identity = networks.runtime_identity()
    assert torch.__version__ in identity and "cuda" in identity and ("bfloat16" in identity) == is_native
