"""The rows that training learns from: every image, then augmented copies of those that selection looks at."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.features.augmentation import DETAIL, FRAMING, LIGHT, random_augmentations
from featcomb_app.features.samples import Sample
from featcomb_app.learning.targets.target import FEWEST_SAMPLED, Target
from featcomb_app.training.training_set import TrainingSet

MOST_COPIES = 3
#: One copy in three keeps its framing, and so shows what the other changes alone do.
FRAMINGS = ((), ("reframing",), ("reframing", "mirroring"))
#: Where a count, a size or a defect at the edge may be the label, nothing is cropped away.
WHOLE_FRAMINGS = ((), (), ("mirroring",))
#: In a large set, copies take this share of the rows that selection looks at.
LEAST_SHARE = 0.375


@dataclass(frozen=True)
class Rows:
    samples: list[Sample]
    target: Target
    #: Those that selection looks at.
    sample: Indices

    def kinds(self) -> dict[str, NDArray[np.bool_]]:
        """For each kind of change, which rows of the sample have it."""
        marks = {
            kind: np.array([kind in self.samples[row].augmentation.kinds for row in self.sample])
            for kind in DETAIL | LIGHT | FRAMING
        }
        return {kind: rows for kind, rows in marks.items() if rows.any()}


def with_augmented_copies(
    images: TrainingSet, limit: int, seed: int, *, augment: bool = True, may_crop: bool = False
) -> Rows:
    """An image's copies depend on its pixels and the seed alone, so the cache still has them next time."""
    least_copies = round(limit * LEAST_SHARE) if augment else 0
    # With many classes the sample grows instead, so that it need not leave some of them without copies.
    for_every_class = min(limit, FEWEST_SAMPLED * images.target.stratum_count)
    chosen = images.target.sample(max(limit - least_copies, for_every_class))
    copies = min(MOST_COPIES * len(chosen), max(limit - len(chosen), least_copies)) if augment else 0
    each, spare = divmod(copies, len(chosen))
    counts = np.full(len(chosen), each)
    counts[images.target.subset(chosen).sample(spare, fewest=1)] += 1

    # A set that has few copies has enough views of its own, and needs them all for the other changes.
    framings = ((),) if each < 2 else FRAMINGS if may_crop else WHOLE_FRAMINGS
    samples = [Sample(scan) for scan in images.scans]
    for row, count in zip(chosen, counts, strict=True):
        scan = images.scans[row]
        random = np.random.default_rng([seed, *scan.digest[:8]])
        augmentations = random_augmentations(count, random, is_colour=scan.is_colour, framings=framings)
        samples += [Sample(scan, one) for one in augmentations]
    shown = np.concatenate([np.arange(len(images.scans)), np.repeat(chosen, counts)])
    sample = np.concatenate([chosen, np.arange(len(images.scans), len(samples))])
    return Rows(samples, images.target.with_copies(shown), sample)
