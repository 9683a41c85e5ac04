"""What features cost. The table is fixed, so that no choice depends on a live timing."""

from collections.abc import Sequence
from dataclasses import dataclass

#: Rough milliseconds of one core for an image of 256 x 256 pixels, by a step's first word.
STEP_COSTS = {
    "hog": 0.4,
    "lbp": 0.2,
    "gvh": 0.1,
    "hsv": 0.4,
    "lbp_multi": 0.9,
    "sift": 2.3,
    "ssm": 1.1,
    "gab": 1.8,
    "v1": 0.9,
    "posed-sift": 3.2,
    "quick-sift": 1.0,
    "outline": 2.2,
    "posed-ssm": 1.3,
    "patches": 1.1,
    "chroma-sift": 2.0,
    "colour": 1.3,
    "words": 1.7,
    "layout": 1.3,
    "moments": 1.4,
    "covariance": 0.4,
    "channels": 1.0,
    "spots": 1.2,
    "bands": 1.0,
    "blobs": 2.0,
    "localiser": 6.0,
    "crop": 0.4,
    "network": 100.0,
}
OTHER_STEP = 1.0
FULL_SIZE = 256
#: The share of a step's cost that does not shrink with the image.
FIXED_SHARE = 0.15
#: Decoding an image and writing its row, and packing one feature.
PER_IMAGE = 1.0
PER_FEATURE = 0.15


@dataclass(frozen=True)
class Costs:
    """The price of any set of candidates. A step that several of them share counts once."""

    steps: Sequence[tuple[str, ...]]
    #: For each candidate, what it costs beyond its steps.
    own: Sequence[float]
    size: int = FULL_SIZE

    @classmethod
    def equal(cls, count: int) -> "Costs":
        return cls([()] * count, [PER_FEATURE] * count)

    def __call__(self, chosen: Sequence[int]) -> float:
        steps = sorted({step for index in chosen for step in self.steps[index]})
        work = sum(STEP_COSTS.get(step.split()[0], OTHER_STEP) for step in steps)
        scale = FIXED_SHARE + (1 - FIXED_SHARE) * (self.size / FULL_SIZE) ** 2
        return PER_IMAGE + scale * work + sum(self.own[index] for index in chosen)
