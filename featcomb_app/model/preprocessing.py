"""One image, decoded for a model and, where there is a localiser, with its heatmap."""

from dataclasses import dataclass

import numpy as np

from extractors.arrays import Pixels
from featcomb_app.features.regions import RoiCrop
from featcomb_app.images.decode import decode_to_shape, decode_with_side, upright_size
from featcomb_app.images.opening import ImageSource
from featcomb_app.inspection.heatmaps import Heatmap, laid_out
from featcomb_app.model.contents import Model
from featcomb_app.tasks.prediction import Region


@dataclass(frozen=True)
class Preprocessed:
    pixels: Pixels
    #: The mean side of the source.
    side: float
    #: The standard score of the heatmap's peak, and the crop there.
    peak: float = 0.0
    crop: RoiCrop | None = None
    heatmap: Heatmap | None = None
    regions: list[Region] | None = None


def preprocess(source: ImageSource, model: Model, *, with_heatmap: bool) -> Preprocessed:
    view, localiser = model.config.view, model.localiser
    pixels, side = decode_with_side(source, view)
    if not (with_heatmap and localiser):
        return Preprocessed(pixels, side)
    fine, (height, width) = decode_to_shape(source, localiser.ensemble.shape_for, view=view)
    found = localiser.ensemble.locate(fine, model.config.patches)
    region, peak = localiser.region_at(found.peak), localiser.scale.standard(np.array(found.peak.score))
    size = upright_size(source) if view.crop else (height, width)
    heatmap, regions = laid_out(found, localiser.scale, view.crop or (0, 0, width, height), size)
    return Preprocessed(pixels, side, float(peak), region.crop(region.cut(fine), view), heatmap, regions)
