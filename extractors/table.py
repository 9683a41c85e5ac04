"""The table of features. A new feature is one module and one line here."""

from extractors import colour, gist, gvh, hog, lbp, sources, spots, v1
from extractors.builders import covariance, fisher, histogram, one_level, shared, words
from extractors.encoding.mixture import Mixture
from extractors.feature import Feature

_SIFT_LAYOUT, _SIFT_WHOLE = Mixture(sources.POSED_SIFT, 16), Mixture(sources.POSED_SIFT, 64)
_PATCH_LAYOUT, _PATCH_WHOLE = Mixture(sources.PATCHES, 16), Mixture(sources.PATCHES, 64)
_CHROMA_LAYOUT, _CHROMA_WHOLE = Mixture(sources.CHROMA_SIFT, 8), Mixture(sources.CHROMA_SIFT, 32)
_COLOUR_LAYOUT, _COLOUR_WHOLE = Mixture(sources.COLOUR, 8), Mixture(sources.COLOUR, 64)
_SSM_LAYOUT = Mixture(sources.POSED_SSM, 32)
_OUTLINE = Mixture(sources.OUTLINE, 96)
_QUICK = Mixture(sources.QUICK_SIFT, 16)

PAPER = {
    "hog360": histogram("which way edges face, by region", hog.hog360, "hog"),
    "hog180": histogram("which way edges run, by region", hog.hog180, "hog"),
    "sift": words("small shapes, by region", sources.SIFT),
    "lbp": histogram("fine texture, by region", lbp.lbp, "lbp", favours_whole=True),
    "gist": histogram("the overall layout of textures", gist.gist, "gab", pyramid=None),
    "ssm": words("repeating structure, by region", sources.SSM),
    "gab": words("stripes and grain, by region", sources.GABOR),
    "gvh": histogram("brightness, by region", gvh.gvh, "gvh"),
}

GENERAL = PAPER | {
    "hog360_mirror": histogram(
        "which way edges face, by region, mirrored or not", hog.mirrored_hog360, "hog"
    ),
    "hog360_whole": one_level(PAPER["hog360"], 1, "which way edges face, anywhere"),
    "sift_whole": one_level(PAPER["sift"], 1, "small shapes, anywhere"),
    "lbp_whole": one_level(PAPER["lbp"], 1, "fine texture, anywhere"),
    "gab_whole": one_level(PAPER["gab"], 1, "stripes and grain, anywhere"),
    "gvh_whole": one_level(PAPER["gvh"], 1, "brightness, anywhere"),
    "lbp_multi": histogram("texture at several scales, at any angle", lbp.multiscale_lbp, "lbp_multi"),
    "colour": histogram(
        "colours, in the middle and around it", colour.colour_histogram, "hsv", needs_colour=True
    ),
    "sift_fv": fisher("shapes of many sizes, by region", _SIFT_LAYOUT, "none", layout=True),
    "sift_fv_mirror": fisher("shapes, by region, mirrored or not", _SIFT_LAYOUT, "mirror", layout=True),
    "sift_fv_whole": fisher("shapes, anywhere, mirrored or not", _SIFT_WHOLE, "mirror", layout=False),
    "sift_fv_rot": fisher("shapes, anywhere, turned or not", _SIFT_WHOLE, "rotation", layout=False),
    "sift_cov": covariance("which parts of shapes go together, turned or not", sources.POSED_SIFT),
    "outline_fv": fisher("outlines, light on dark or dark on light", _OUTLINE, "none", layout=True),
    "v1": Feature("a fine map of stripes and grain", shared(v1.v1_map), ("gab", "v1"), "angular"),
    "ssm_fv_mirror": fisher(
        "repeating structure, by region, mirrored or not", _SSM_LAYOUT, "mirror", layout=True
    ),
    "patch_fv_mirror": fisher("shading, by region, mirrored or not", _PATCH_LAYOUT, "mirror", layout=True),
    "patch_fv_rot": fisher("shading, anywhere, turned or not", _PATCH_WHOLE, "rotation", layout=False),
    "patch_cov": covariance("the smoothness of shading, turned or not", sources.PATCHES),
    "chroma_fv": fisher("edges between colours, by region", _CHROMA_LAYOUT, "none", layout=True),
    "chroma_fv_whole": fisher("edges between colours, anywhere", _CHROMA_WHOLE, "mirror", layout=False),
    "chroma_fv_rot": fisher("edges between colours, turned or not", _CHROMA_WHOLE, "rotation", layout=False),
    "chroma_cov": covariance("which colour edges go together", sources.CHROMA_SIFT),
    "colour_fv_mirror": fisher(
        "local colours, by region, mirrored or not", _COLOUR_LAYOUT, "mirror", layout=True
    ),
    "colour_fv_rot": fisher(
        "local colours, anywhere, turned or not", _COLOUR_WHOLE, "rotation", layout=False
    ),
    "colour_cov": covariance("which colours go together", sources.COLOUR, floor=1e-5),
}

#: Tags and numbers add these to their preset. Classes did not gain from them.
SPOTS = {
    "spot_colours": histogram("spots that differ from their surroundings", spots.spot_colours, "spots"),
    "band_colours": histogram("the colours of details of several sizes", spots.band_colours, "bands"),
    "blobs": Feature(
        "how many blobs there are, by size and contrast", shared(spots.blob_counts), ("blobs",), "euclidean"
    ),
}

QUICK = {
    "quick_fv": fisher("shapes on a coarse grid, by region", _QUICK, "none", layout=True),
    "quick_fv_mirror": fisher("shapes on a coarse grid, mirrored or not", _QUICK, "mirror", layout=True),
    "quick_cov": covariance("which parts of shapes go together, on a coarse grid", sources.QUICK_SIFT),
}

FAST = QUICK | {
    name: GENERAL[name] for name in ("hog180", "hog360_mirror", "lbp_whole", "gvh_whole", "colour")
}
