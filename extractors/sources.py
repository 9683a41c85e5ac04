"""The table of local descriptors."""

from extractors import colour, gabor, patches, sift, ssm
from extractors.encoding.poses import gradient_poses, ramp_poses
from extractors.encoding.source import Source

SIFT = Source("sift", sift.sift_descriptors, 128, 48)
HSV_SIFT = Source("hsv-sift", sift.hsv_sift_descriptors, 384, 64)
SSM = Source("ssm", ssm.ssm_descriptors, 30, 30)
GABOR = Source("gab", gabor.gabor_descriptors, gabor.FILTERS, 30)

POSED_SIFT = Source("posed-sift", sift.multiscale_sift_descriptors, 128, 48, gradient_poses(4, 1))
QUICK_SIFT = Source("quick-sift", sift.quick_sift_descriptors, 128, 40, gradient_poses(4, 1))
OUTLINE = Source("outline", sift.outline_descriptors, 64, 40)
POSED_SSM = Source("posed-ssm", ssm.ssm_descriptors, 30, 24, ssm.mirror_poses())
CHROMA_SIFT = Source(
    "chroma-sift",
    sift.chroma_sift_descriptors,
    144,
    48,
    gradient_poses(sift.CHROMA_SIDE, 2),
    needs_colour=True,
)
COLOUR = Source("colour", colour.colour_statistics, 54, 32, ramp_poses(colour.SIDE, 6), needs_colour=True)
PATCHES = Source("patches", patches.patch_descriptors, 25, 24, ramp_poses(patches.SIDE, 1))
