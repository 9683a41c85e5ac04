"""Thumbnails that show a model's heatmap and box."""

from collections.abc import Callable, Iterable

from featcomb_app.images.opening import ImageSource
from featcomb_app.images.view import Crop
from featcomb_app.model.postprocessing import Request
from featcomb_app.model.predictor import Predictor
from featcomb_app.parallel.workers import Workers
from featcomb_app.reports.context import PageContext
from featcomb_app.reports.thumbnails import SIDE, Thumbnail, Thumbnails
from featcomb_app.tasks.prediction import Prediction


def with_heatmaps(predictor: Predictor | None, paths: list[str]) -> list[Prediction]:
    """The predictions again, since an evaluation does not keep their heatmaps."""
    if not (predictor and predictor.has_maps and paths):
        return []
    with Workers(None) as workers:
        return list(predictor.stream(paths, Request(heatmaps=True), workers))


def with_overlays(predictions: Iterable[Prediction], context: PageContext) -> Callable[..., Thumbnail]:
    """Every image has a strongest region, but on one that passed, a box would look like a finding."""
    plain, known = Thumbnails(context.view), {one.path: one for one in predictions}
    good = context.inputs.trained and context.inputs.trained.good_label

    def thumbnail(path: str, box: Crop | None = None, map: ImageSource | None = None) -> Thumbnail:
        if one := known.get(path):
            box = None if one.label == good else one.box
            if one.heatmap:
                # A crop is in the original's pixels, so it needs the heatmap at that size.
                height, width = one.heatmap.size
                step = 1 if context.view and context.view.crop else max(1, max(height, width) // SIDE)
                map = one.heatmap.picture((max(1, height // step), max(1, width // step)))
        return plain(path, box, map)

    return thumbnail
