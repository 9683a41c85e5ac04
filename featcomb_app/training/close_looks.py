"""Find, then look closely: a finder's peak, and features of a window there, join the candidates."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from extractors.close_look import with_close_looks
from featcomb_app.errors import UnreadableImageError
from featcomb_app.features.inspector import Inspector, MapScale, Spot
from featcomb_app.features.provider import FeatureProvider
from featcomb_app.features.samples import Sample
from featcomb_app.images.decode import decode_to_shape, upright_size
from featcomb_app.images.mask import read_mask
from featcomb_app.learning.targets.operating_point import Scored
from featcomb_app.model.contents import Part
from featcomb_app.training.finding import Finding, Photos, find_subject, is_worth_learning, learn_defects
from featcomb_app.training.preparing import Prepared

logger = logging.getLogger(__name__)

#: The share of good images that have a place which stands out.
STANDING_OUT = 0.05
#: Held-out AUROC from which a finder's windows are worth trying, and its regions worth giving unasked.
PROMISING, TELLING = 0.6, 0.95


@dataclass(frozen=True)
class CloseLooks:
    provider: FeatureProvider
    #: Gives samples their regions, from the images that they show. None if no candidate needs one.
    finding: Finding | None = None

    def peaks(self, parts: list[Part]) -> NDArray | None:
        """The images' held-out peaks, if a model of these parts maps every image."""
        inspector = self.provider.recipe.inspector
        if not (inspector and self.finding and inspector.is_always_used([part.name for part in parts])):
            return None
        return inspector.scale.standard(self.finding.scores)

    def placed(self, samples: Sequence[Sample], images: NDArray) -> list[Sample]:
        """An image's map comes from a finder that never saw its group, or the window's features would
        flatter.
        """
        if (finding := self.finding) is None:
            return list(samples)
        recipe, workers = self.provider.recipe, self.provider.workers

        def place(row: int) -> Sample:
            sample, image = samples[row], images[row]
            if not sample.disturbance.kinds:
                return replace(
                    sample, region=Spot(float(finding.scores[image]), *finding.peaks[image].tolist())
                )
            finder = finding.blind(image)
            pixels = decode_to_shape(sample.scan.source, finder.shape_for, view=recipe.view)[0]
            _, evidence, (down, across) = finder.look(sample.disturbance.apply(pixels), recipe.patches)
            is_mirrored = "mirroring" in sample.disturbance.kinds
            return replace(sample, region=Spot(evidence, down, 1 - across if is_mirrored else across))

        return list(
            workers.progress(workers.map(place, range(len(samples))), "Looking closely", len(samples))
        )


def find_close_looks(prepared: Prepared, seed: int, *, is_asked_for: bool) -> CloseLooks:
    """With a good class, a finder of defects; without, one of a small subject, if the images have one."""
    provider, images = prepared.provider, prepared.images
    if prepared.preset == "paper":
        return CloseLooks(provider)
    photos = photos_of(prepared, seed)
    good_groups, bad_groups = (len(set(photos.groups[side])) for side in (~photos.is_bad, photos.is_bad))
    if prepared.good is None or min(good_groups, bad_groups) < 2:
        if (found := find_subject(photos)) is None:
            return CloseLooks(provider)
        middle = max(float(np.median(found.scores)) / 2, 1e-6)
        return _looking_with(provider, found, MapScale(middle, middle, always=False), is_promising=True)

    is_wanted = is_asked_for or any(example.mask is not None for example in images.examples)
    with provider.workers.stage("Learning where defects are"):
        if not (is_wanted or is_worth_learning(photos)):
            return CloseLooks(provider)
        found = learn_defects(photos)
    scored = Scored(found.scores, photos.is_bad, photos.groups)
    auroc = scored.auroc() or 0.5
    always = is_wanted or auroc >= TELLING
    good, bad = (float(np.median(found.scores[side])) for side in (~photos.is_bad, photos.is_bad))
    level = max(scored.bar_for(rejected=STANDING_OUT), good + (bad - good) / 4)
    return _looking_with(
        provider, found, MapScale(level, max(level - good, 1e-3), always), is_promising=auroc >= PROMISING
    )


def _looking_with(
    provider: FeatureProvider, found: Finding, scale: MapScale, *, is_promising: bool
) -> CloseLooks:
    recipe = replace(provider.recipe, inspector=Inspector(found.finder, scale))
    names = with_close_looks(provider.names) if is_promising else provider.names
    return CloseLooks(replace(provider, recipe=recipe, names=names), found if is_promising else None)


def photos_of(prepared: Prepared, seed: int) -> Photos:
    examples, view = prepared.images.examples, prepared.provider.recipe.view

    def load(row: int, shape_for: Callable) -> NDArray:
        return decode_to_shape(examples[row].source, shape_for, view=view)[0]

    def load_mask(row: int, shape: tuple[int, int]) -> NDArray | None:
        if (mask := examples[row].mask) is None:
            return None
        try:
            return read_mask(mask, upright_size(examples[row].source), view.crop, shape)
        except UnreadableImageError as error:
            logger.warning("The mask of %s is not used: %s", examples[row], error)
            return None

    is_bad = np.array([prepared.good not in (None, example.label) for example in examples])
    return Photos(load, is_bad, prepared.images.target.groups, load_mask, seed, prepared.provider.workers.map)
