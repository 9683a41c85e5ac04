"""The 39 kernels of Gehler and Nowozin 2009, which the IAC paper uses on Caltech-101.

There is a kernel for each pyramid level of a feature, and one for the product over its levels. A product
of ``exp(-d)`` kernels is the kernel of their summed distances, so it is that of the whole pyramid.
"""

from extractors import sources
from extractors.builders import one_level, shared, words
from extractors.feature import Feature
from extractors.region_covariance import region_covariance
from extractors.table import GENERAL, PAPER


def _with_levels(name: str, pyramid: Feature, count: int) -> dict[str, Feature]:
    sides = [2**level for level in range(count)]
    return {name: pyramid} | {
        f"{name}_l{level}": one_level(pyramid, side, f"{pyramid.description}: {side} x {side} cells")
        for level, side in enumerate(sides)
    }


def _region_covariance(*sides: int) -> Feature:
    description = "how brightness, edges and position go together"
    return Feature(description, shared(region_covariance, sides), ("regcov",), "euclidean")


GEHLER = {
    **_with_levels("hog360", PAPER["hog360"], 4),
    **_with_levels("hog180", PAPER["hog180"], 4),
    **_with_levels("sift300", words("small shapes", sources.SIFT, count=300, side=8), 4),
    **_with_levels("sift1000", words("small shapes", sources.SIFT, count=1000, side=8), 4),
    **_with_levels("hsv_sift300", words("small coloured shapes", sources.HSV_SIFT, count=300, side=8), 4),
    **_with_levels("hsv_sift1000", words("small coloured shapes", sources.HSV_SIFT, count=1000, side=8), 4),
    **_with_levels("lbp", PAPER["lbp"], 3),
    "regcov": _region_covariance(1, 2, 4),
    **{f"regcov_l{level}": _region_covariance(2**level) for level in range(3)},
    "v1": GENERAL["v1"],
}
