"""One image as a model sees it: decoded and, where there is a finder, mapped."""

from dataclasses import dataclass

from extractors.arrays import Pixels
from featcomb_app.features.inspector import CloseLook, Spot
from featcomb_app.features.recipe import Recipe
from featcomb_app.images.decode import decode_to_shape, decode_with_side, upright_size
from featcomb_app.images.opening import ImageSource
from featcomb_app.model.evidence import EvidenceMap, laid_out
from featcomb_app.model.prediction import Region


@dataclass(frozen=True)
class Seen:
    pixels: Pixels
    #: The mean side of the source.
    side: float
    spot: Spot | None = None
    close_look: CloseLook | None = None
    evidence: EvidenceMap | None = None
    regions: list[Region] | None = None


def see(source: ImageSource, recipe: Recipe, *, with_map: bool) -> Seen:
    view, inspector = recipe.view, recipe.inspector
    pixels, side = decode_with_side(source, view)
    if not (with_map and inspector):
        return Seen(pixels, side)
    fine, (height, width) = decode_to_shape(source, inspector.finder.shape_for, view=view)
    look = inspector.finder.look(fine, recipe.patches)
    spot, size = Spot(look.score, *look.peak), upright_size(source) if view.crop else (height, width)
    close_look = inspector.close_look(inspector.cut(fine, spot), spot, view)
    return Seen(
        pixels,
        side,
        spot,
        close_look,
        *laid_out(look, inspector.scale, view.crop or (0, 0, width, height), size),
    )
