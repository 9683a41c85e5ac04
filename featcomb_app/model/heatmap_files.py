"""Writing predictions' heatmaps as gray PNG files."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2

from featcomb_app.files import check_writable_folder, replacing
from featcomb_app.tasks.prediction import Prediction

#: Added to the image's whole name, so that a heatmap never takes the place of its image.
SUFFIX = ".map.png"


def with_heatmap_files(
    predictions: Iterable[Prediction], folder: Path, root: Path | None
) -> Iterator[Prediction]:
    """Each is named by its image's path within ``root`` or, without one, by its file name and a number."""
    check_writable_folder(folder)
    taken = Counter[str]()
    for prediction in predictions:
        if prediction.heatmap is None:
            yield prediction
            continue
        if root:
            name = os.path.relpath(prediction.path, root)
        else:
            own = Path(prediction.path).name or "image"
            taken[own.casefold()] += 1
            name = own if taken[own.casefold()] == 1 else f"{own} ({taken[own.casefold()]})"
        with replacing(path := folder / (name + SUFFIX)) as file:
            file.write(cv2.imencode(".png", prediction.heatmap.picture())[1].tobytes())
        yield replace(prediction, map=str(path))
