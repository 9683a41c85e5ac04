import cv2
import numpy as np
import pytest

from featcomb_app.inspection.subject import find_subject
from featcomb_app.inspection.training_images import InspectionImages
from tests.parts import key, surface, training_images
from tests.pictures import photo_like


def cell_on_a_slide(seed, level):
    random = np.random.default_rng(seed)
    slide = 120 + np.linspace(-25, 25, 480) + random.normal(0, 5, (360, 480))
    centre = random.integers(30, (450, 330))
    cv2.circle(slide, centre.tolist(), 16, level, -1)
    return slide.astype(np.uint8), centre[::-1]


@pytest.mark.parametrize("level", [40, 220])
def test_a_small_subject_is_found_on_an_unevenly_lit_ground(level):
    slides, centres = zip(*(cell_on_a_slide(seed, level) for seed in range(8)), strict=True)
    found = find_subject(training_images(slides))
    found.ensemble.check()
    assert np.abs(np.array([(360 * one.down, 480 * one.across) for one in found.peaks]) - centres).max() < 8
    assert 40 <= found.ensemble.settings.window <= 72


@pytest.mark.parametrize("make", [surface, key, lambda seed: photo_like(seed=seed)])
def test_other_images_are_passed_over_after_a_few(make):
    source, loaded = training_images([make(seed) for seed in range(30)]), []

    def load(row, shape_for):
        loaded.append(row)
        return source.load(row, shape_for)

    assert find_subject(InspectionImages(load, source.is_bad, source.groups)) is None
    assert len(loaded) <= 4
