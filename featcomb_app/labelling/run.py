"""Labelling a folder with a model."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, fields
from itertools import chain, islice
from pathlib import Path

from featcomb_app.errors import FeatcombError
from featcomb_app.images.survey import say_which_plane
from featcomb_app.labelling.digest import LabellingDigest
from featcomb_app.labelling.writing import write_labels
from featcomb_app.model.file import model_digest
from featcomb_app.model.prediction import Prediction, Status
from featcomb_app.model.predictor import Predictor, Request
from featcomb_app.parallel.workers import Workers

logger = logging.getLogger(__name__)

#: A folder is counted for the progress bar only up to here, so that the first rows never wait.
MOST_COUNTED = 10_000
#: The share of unfamiliar images to expect where a model records none, and the least that is remarked on.
USUAL_UNFAMILIAR = 0.03
MANY_UNFAMILIAR = 0.15


@dataclass(frozen=True)
class Labelling:
    """What a finished label file holds, the rows of a resumed run included."""

    out: Path
    images: int
    statuses: Counter[Status]
    #: The statuses of each class or tag that was given, in the order of their names. Empty for numbers.
    per_class: dict[str, Counter[Status]]
    #: The likeliest causes for which images were unfamiliar, such as ``darker``.
    causes: Counter[str]
    #: The images that a person should look at first.
    digest: LabellingDigest = field(repr=False, compare=False)


def label_folder(
    predictor: Predictor,
    folder: Path,
    out: Path,
    *,
    request: Request,
    workers: Workers,
    resume: bool = False,
    overwrite: bool = False,
    sort_into: Path | None = None,
    link: bool = False,
) -> Labelling:
    """Write a row for each image under `folder` to `out`, which appears only once it is whole."""
    if resume and overwrite:
        raise FeatcombError("Give either --resume or --overwrite, not both.")
    if link and sort_into is None:
        raise FeatcombError("--link needs --sort-into, the folder to make the links in.")

    def predict(paths: Iterable[Path]) -> Iterator[Prediction]:
        paths = iter(paths)
        head = list(islice(paths, MOST_COUNTED))
        say_which_plane(head)
        return predictor.stream(
            chain(head, paths), request, workers, len(head) if len(head) < MOST_COUNTED else None, folder
        )

    task = predictor.summary.task
    options = {one.name: getattr(request, one.name) for one in fields(request)}
    maps = options.pop("maps", None)
    extra_columns = [column for column in predictor.extra_columns if maps or column != "map"]
    rows = write_labels(
        predict,
        folder,
        out,
        run_identity=f"{model_digest(predictor.model)} {options}",
        task=task,
        extra_columns=extra_columns,
        maps=maps and Path(maps),
        resume=resume,
        overwrite=overwrite,
        sort_into=sort_into,
        link=link,
    )
    digest = LabellingDigest(task)
    with closing(rows):  # Frees the lock, also while a caller holds on to an error.
        for prediction in rows:
            digest.add(prediction)
            if prediction.status == "error":
                logger.warning("Skipped %s: %s", prediction.path, prediction.note)
    _warn_of_drift(digest, predictor.summary.unfamiliar_share)
    per_class = dict(sorted(digest.per_class.items()))
    return Labelling(out, digest.images, digest.statuses, per_class, digest.causes, digest)


def _warn_of_drift(digest: LabellingDigest, expected: float | None) -> None:
    expected = USUAL_UNFAMILIAR if expected is None else expected
    images, unfamiliar = digest.images - digest.statuses["error"], digest.statuses["unfamiliar"]
    # Three deviations of a count, and one image more, as a few images are far from normally distributed.
    by_chance = images * expected + 3 * math.sqrt(images * expected * (1 - expected)) + 1
    if unfamiliar <= by_chance or unfamiliar < images * max(MANY_UNFAMILIAR, 2 * expected):
        return
    causes = [f" The commonest cause: {cause} ({count})." for cause, count in digest.causes.most_common(1)]
    logger.warning(
        "%d of %d images (%.0f%%) are unfamiliar, where about %.0f%% would be usual.%s "
        "Check the camera and the light, or add such images to the training data.",
        *(unfamiliar, images, 100 * unfamiliar / images, 100 * expected, "".join(causes)),
    )
