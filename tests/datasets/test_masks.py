from pathlib import Path

import cv2
import numpy as np
import pytest

from featcomb_app.errors import FeatcombError
from tests.datasets.labelled import dataset
from tests.pictures import save, texture


def spot(number, value=255):
    return cv2.circle(np.zeros((48, 48), np.uint8), (12 + 5 * number, 20), 7, value, -1, cv2.LINE_AA)


def make(photo, mask, classes=("dent", "crack"), value=255):
    pairs = {}
    for kind in classes:
        for number in range(3):
            paths = [Path(pattern.format(kind=kind, n=number)) for pattern in (photo, mask)]
            pairs[save(texture("blobs", number), paths[0])] = save(spot(number, value), paths[1])
    return pairs


def masks_of(*data, **options):
    examples = dataset(*data, purpose="all", **options).examples
    return {one.source.resolve(): one.mask and one.mask.resolve() for one in examples}


def resolved(pairs):
    return {photo.resolve(): mask and mask.resolve() for photo, mask in pairs.items()}


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("d/{kind}/Imgs/{n}.jpg", "d/{kind}/Imgs/{n}.png"),
        ("d/{kind}/{n}.png", "d/{kind}/{n}_mask.png"),
        ("d/{kind}/part{n}.jpg", "d/{kind}/part{n}_label.bmp"),
        ("d/{kind}/{n}.png", "d/{kind}/{n}-GT.jpg"),
        ("d/{kind}/img_{n}.png", "d/{kind}/mask_{n}.png"),
        ("d/{kind}/images/{n}.png", "d/{kind}/masks/{n}.png"),
        ("d/{kind}/{n}.png", "d/{kind}/Label/{n}_label.png"),
        ("d/{kind}/{n}.png", "d/masks/{kind}/{n}.png"),
        ("d/{kind}/{n}.png", "d/{kind}_masks/{n}.png"),
        ("d/{kind}/{kind}{n}.png", "d/masks/{kind}{n}.png"),
        ("d/test/{kind}/{n}.png", "d/ground_truth/{kind}/{n}_mask.png"),
        ("d/train/{kind}/{n}.png", "d/train_masks/{kind}/{n}.png"),
    ],
)
@pytest.mark.parametrize("value", [255, 1])
def test_masks_are_paired_with_their_photos_and_are_no_images(caplog, photo, mask, value):
    pairs = make(photo, mask, value=value)
    assert masks_of("d") == resolved(pairs)
    assert "Found 6 mask(s)" in caplog.text


def test_a_namesake_in_another_class_or_split_gets_no_mask():
    pairs = make("d/test/{kind}/{n}.png", "d/ground_truth/{kind}/{n}_mask.png")
    good = {save(texture("checks", 0), Path(f"d/{split}/good/0.png")): None for split in ("train", "test")}
    assert masks_of("d") == resolved(pairs | good)
    assert set(masks_of("d/train").values()) == {None}
    assert sum(map(bool, masks_of("d/test").values())) == 6


def test_drawings_and_photos_of_masks_still_train():
    for number in range(3):
        for name in (
            f"mask/{number}.png",
            f"hat/{number}.png",
            f"hat/{number}.bmp",
            f"hat/{number}9_mask.png",
        ):
            save(spot(number), Path("drawings", name))
        for name in (f"with_mask/{number}.png", f"bare/{number}.png", f"bare/{number}_mask.png"):
            save(texture("blobs", number), Path("faces", name))
    assert list(masks_of("drawings").values()) == [None] * 12
    assert list(masks_of("faces").values()) == [None] * 9


@pytest.mark.parametrize("mask", ["d/images/{kind}{n}.png", "d/masks/{kind}{n}.png"])
def test_an_id_means_the_photo_and_brings_its_mask(write, mask):
    pairs = make("d/images/{kind}{n}.jpg", mask)
    write("d/l.csv", text="id,label\n" + "".join(f"{photo.stem},x\n" for photo in pairs))
    assert masks_of("d/l.csv") == masks_of("d") == resolved(pairs)


def test_a_named_folder_of_masks_may_lie_anywhere():
    pairs = make("d/{kind}/{n}.jpg", "drawn/{kind}/{n}.png")
    assert masks_of("d", masks=Path("drawn")) == resolved(pairs)
    save(spot(0), Path("other/z.png"))
    with pytest.raises(FeatcombError, match="No mask in other"):
        masks_of("d", masks=Path("other"))
