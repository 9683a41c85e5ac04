"""What features cost. The table is fixed, so that no choice depends on a live timing."""

from collections.abc import Iterable

#: Rough milliseconds of one core, for an image of 256 x 256 pixels.
STEP_COSTS = {
    "hog": 0.4,
    "lbp": 0.2,
    "gvh": 0.1,
    "hsv": 0.4,
    "lbp_multi": 0.9,
    "sift": 1.8,
    "ssm": 1.1,
    "gab": 1.8,
    "posed-sift": 3.2,
    "quick-sift": 1.4,
    "posed-ssm": 1.3,
    "patches": 1.1,
    "chroma-sift": 2.0,
    "colour": 1.3,
    "network": 140.0,
}
#: Steps named by a kind of work and a source, such as ``words sift``.
KIND_COSTS = {"words": 1.7, "matching": 0.6, "layout": 1.3, "moments": 1.4, "covariance": 0.4}
OTHER_STEP = 1.0
#: Packing a feature and applying the model to it.
PER_FEATURE = 0.2


def cost(step_lists: Iterable[tuple[str, ...]]) -> float:
    """The cost of several features together, given the steps of each. A shared step counts once."""
    lists = list(step_lists)
    steps = sorted({step for steps in lists for step in steps})
    table = STEP_COSTS | KIND_COSTS
    return PER_FEATURE * len(lists) + sum(table.get(step.split()[0], OTHER_STEP) for step in steps)
