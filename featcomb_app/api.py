"""What Python users call: one function a command. Bad input raises ``FeatcombError``.

Each imports its own machinery, so that a program that only predicts does not wait for the rest.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featcomb_app.datasets.examples import Reading
from featcomb_app.errors import FeatcombError
from featcomb_app.images.view import Crop
from featcomb_app.model.file import read_model
from featcomb_app.model.postprocessing import Request
from featcomb_app.model.predictor import Predictor
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.parallel.processes import ProcessWorkers
from featcomb_app.parallel.workers import Progress, Workers, no_progress
from featcomb_app.presets import TaskName
from featcomb_app.tasks.registry import CLASSES
from featcomb_app.tasks.task import Task

if TYPE_CHECKING:
    from featcomb_app.analysis.results import Audit, Comparison
    from featcomb_app.labelling.tally import Labelling
    from featcomb_app.tasks.evaluations import Evaluation
    from featcomb_app.teaching.suggestions import Suggestion
    from featcomb_app.training.options import Options

Location = str | os.PathLike[str]
#: A folder of class folders, a list (CSV, JSON Lines or a workbook), a pandas DataFrame, or several of them.
Data = Any
Columns = str | Sequence[str] | None
Range = tuple[float, float]


def load(path: Location, *, intensity_range: Range | None = None) -> Predictor:
    """Open a saved model. The file holds no code, and none is run.

    Args:
        path: The file that ``save`` or ``featcomb train`` wrote.
        intensity_range: The values of a high-depth image that are black and white, in place of the model's.
    """
    model = read_model(_path(path, "The model"))
    if intensity_range is not None:
        view = replace(model.config.view, intensity_range=intensity_range)
        model = replace(model, config=replace(model.config, view=view))
    return Predictor(model)


def train(
    data: Data,
    *,
    task: TaskName | None = None,
    target: Columns = None,
    images: Location | None = None,
    good: str | None = None,
    masks: Location | None = None,
    max_missed: float | None = None,
    max_rejected: float | None = None,
    preset: str | None = None,
    features: str | Sequence[str] | None = None,
    coding: str | None = None,
    pooling: str | None = None,
    words: int | None = None,
    size: int | None = None,
    crop: Crop | None = None,
    intensity_range: Range | None = None,
    from_model: Location | None = None,
    group_by_subfolder: bool = False,
    encoding: str | None = None,
    seed: int = 0,
    cache: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Predictor:
    """Learn a model from labelled images.

    Args:
        data: A folder of class folders, a list, a DataFrame, or several. For one file, the last one wins.
        task: ``classes``, ``tags`` (multi-label), ``number`` (regression) or ``anomaly``.
        target: The columns that hold the labels.
        images: The folder of the images that a list names.
        good: The class of good images, against which defects are localised; ``none`` for no such class.
        masks: A folder of masks that show where the defects are.
        max_missed: Set the threshold so that at most this share of bad images pass.
        max_rejected: Or so that at most this share of good ones is rejected.
        preset: ``default``, ``fast`` or ``paper``.
        features: Names to choose among instead of the preset's or, after a ``+``, as well.
        coding, pooling, words: The coding, its pooling and the vocabulary size of the bags of words.
        size: Images are scaled to about this many pixels squared. None chooses by the images.
        crop: X, Y, width and height of the region to look at.
        intensity_range: The values of a high-depth image that are black and white. None fits them.
        from_model: An earlier model, whose task, view and vocabularies are kept.
        group_by_subfolder: A class's subfolders are groups, such as patients, that are held out whole.
        encoding: That of CSV lists, if it is not UTF-8.
        seed: The same seed gives the same model.
        cache: Whether to use the feature cache.
        jobs: The cores to use; all by default.
        scheduler: The address of a Dask cluster, for the work on images.
        progress: Is given items, a description and their number, and yields the same items.

    Returns:
        The model, with ``summary``, ``predict``, ``classify`` and ``save``.
    """
    from featcomb_app.datasets.reading import read_dataset
    from featcomb_app.training.options import Options
    from featcomb_app.training.trainer import train_model

    options = Options(
        task=task,
        good=good,
        max_missed=max_missed,
        max_rejected=max_rejected,
        preset=preset,
        features=features,
        coding=coding,
        pooling=pooling,
        words=words,
        size=size,
        crop=crop,
        intensity_range=intensity_range,
        seed=seed,
        from_model=_optional_path(from_model, "from_model"),
        cache=cache,
    )
    remembered = options.earlier.summary if options.earlier else None
    reading = _reading(options.chosen_task, target, remembered, images, masks, encoding, group_by_subfolder)
    dataset = read_dataset(_several(data), reading, purpose="train")
    with open_workers(jobs, scheduler, progress) as workers:
        return Predictor(train_model(dataset, options, workers))


def label(
    model: Predictor | Location,
    folder: Location,
    output: Location,
    *,
    min_confidence: float = 0.0,
    maps: Location | None = None,
    resume: bool = False,
    overwrite: bool = False,
    sort_into: Location | None = None,
    link: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> "Labelling":
    """Label every image in a folder, into a file that a person can correct and ``train`` then takes.

    Args:
        model: A model, or its file.
        folder: Images, at any depth.
        output: The ``.csv`` or ``.jsonl`` file to write.
        min_confidence: Answers below this, from 0 to 1, are ``unsure``.
        maps: A folder in which to write each image's heatmap.
        resume: Finish a run that was broken off.
        overwrite: Replace an existing label file.
        sort_into: Also copy the images into class folders here.
        link: Make links there, instead of copies.
        jobs, scheduler, progress: As for ``train``.

    Returns:
        The counts by status and class, and the images most worth a look.
    """
    from featcomb_app.labelling.batch import Batch
    from featcomb_app.labelling.job import Job
    from featcomb_app.labelling.loop import label_images
    from featcomb_app.labelling.tally import Tally

    predictor, folder, output = _loaded(model), _path(folder, "The folder"), _path(output, "The output")
    request = Request(min_confidence=min_confidence, maps=_optional_path(maps, "maps"))
    sort_into, tally = _optional_path(sort_into, "sort_into"), Tally(predictor.model.task)
    with open_workers(jobs, scheduler, progress) as workers:
        job = Job.of(
            predictor, folder, output, request, workers, overwrite=overwrite, sort_into=sort_into, link=link
        )
        # Closing frees the lock, also while a caller holds on to an error.
        with closing(label_images(Batch(job, resume=resume))) as predictions:
            for prediction in predictions:
                tally.add(prediction)
    return tally.result(output)


def suggest(
    folder: Location,
    *,
    labels: Location | None = None,
    count: int = 12,
    model: Predictor | Location | None = None,
    task: TaskName | None = None,
    crop: Crop | None = None,
    intensity_range: Range | None = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> list["Suggestion"]:
    """Choose the images whose labels would teach the most, as ``teach`` does. No file is written.

    Args:
        folder: Images, at any depth.
        labels: A list or corrections with the labels so far. Without it, the list that ``teach`` keeps in
            the folder is read, or else the names of its class folders.
        count: How many to choose, up to 1,000.
        model: A model whose guesses to start from.
        task, crop, intensity_range, jobs, progress: As for ``train``.

    Returns:
        Images that have no label yet, the most informative first, each with ``path`` and ``reason``.
    """
    from featcomb_app.teaching import suggestions
    from featcomb_app.teaching.label_list import DEFAULT_NAME
    from featcomb_app.teaching.session import Session

    place = _path(folder, "The folder")
    listed = place / DEFAULT_NAME if labels is None else _path(labels, "labels")
    if labels is not None and not listed.is_file():
        raise FeatcombError(f"{labels} is not a file. To start from nothing, leave out --labels.")
    session = Session(place, listed, task, None if model is None else _loaded(model), confined=False)
    with Workers(jobs, progress) as workers:
        return suggestions.suggest(session, place, session.view(crop, intensity_range), count, workers)


def evaluate(
    model: Predictor | Location,
    data: Data,
    *,
    target: Columns = None,
    images: Location | None = None,
    masks: Location | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> "Evaluation":
    """Measure a model on labelled images. Those that it was trained on, and near-duplicates, are left out.

    Args:
        model: A model, or its file.
        data: As for ``train``. Of splits, ``test`` is used.
        target: The columns that hold the labels, if they are not those of training.
        images, masks, encoding, jobs, progress: As for ``train``.

    Returns:
        The fields of ``evaluate --json``, which depend on the model's task.
    """
    from featcomb_app.analysis import evaluation
    from featcomb_app.datasets.reading import read_dataset

    predictor = _loaded(model)
    reading = _reading(predictor.model.task, target, predictor.summary, images, masks, encoding)
    dataset = read_dataset(_several(data), reading, purpose="evaluate")
    with ProcessWorkers(jobs, progress) as workers:
        return evaluation.evaluate(predictor, dataset, workers)


def audit(
    data: Data,
    *,
    against: Data | None = None,
    clean: Location | None = None,
    target: Columns = None,
    images: Location | None = None,
    masks: Location | None = None,
    group_by_subfolder: bool = False,
    encoding: str | None = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> "Audit":
    """Find doubtful labels, copies, near-duplicates, outliers and small classes. No image is changed.

    Args:
        data: As for ``train``. Splits are pooled.
        against: Other data, in which to look for copies and near-duplicates of these images.
        clean: A new CSV file, for a list without copies or conflicts, with groups and splits.
        target, images, masks, group_by_subfolder, encoding, jobs, progress: As for ``train``.
        **options: ``task``, ``preset``, ``features``, ``size``, ``crop``, ``intensity_range``, ``seed`` and
            ``cache``, as for ``train``.

    Returns:
        The fields of ``audit --json``.
    """
    from featcomb_app.analysis import audit as analysis
    from featcomb_app.analysis.clean_list import checked_clean_path
    from featcomb_app.datasets.reading import read_dataset

    settings = _options("audit", options)
    out = None if clean is None else checked_clean_path(_path(clean, "clean"))
    if not settings.chosen_task.is_supervised:
        raise FeatcombError(
            "An audit compares labels. Good images that look defective are named by train --task anomaly."
        )
    reading = _reading(settings.chosen_task, target, None, images, masks, encoding, group_by_subfolder)
    dataset = read_dataset(_several(data), reading, purpose="all")
    others = None if against is None else read_dataset(_several(against), reading, purpose="all").examples
    with ProcessWorkers(jobs, progress) as workers:
        return analysis.audit(dataset, others, settings, workers, out)


def compare(
    data: Data,
    *,
    methods: str | Sequence[str] | None = None,
    train_per_class: int | Sequence[int] | None = None,
    splits: int | None = None,
    split_file: Location | None = None,
    curves: bool = False,
    target: Columns = None,
    images: Location | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> "Comparison":
    """Run combiners or codings on the same splits, kernels and folds.

    Args:
        data: Images in classes, as for ``train``, or ``.npz`` or ``.mat`` files of distances.
        methods: Combiners or codings, by name; ``combiners`` and ``codings`` stand for all.
        train_per_class: One training size or several; half of the smallest class by default.
        splits: How many random splits; 3 by default.
        split_file: A list with given splits, in place of random ones.
        curves: Also add the features in each of the paper's four orders.
        target, images, encoding, jobs, progress: As for ``train``.
        **options: ``features``, ``coding``, ``pooling``, ``words``, ``size``, ``crop``, ``seed`` and
            ``cache``, as for ``train``.

    Returns:
        The fields of ``compare --json``.
    """
    from featcomb_app.analysis import comparison, comparison_data
    from featcomb_app.analysis.splits import chosen_splits

    if split_file and (splits or train_per_class):
        raise FeatcombError("A split file takes the place of splits and train_per_class.")
    settings, (combiners, codings) = _options("compare", options), comparison.choose_methods(methods)
    sources, given = _several(data), _optional_path(split_file, "split_file")
    with ProcessWorkers(jobs, progress) as workers:
        if comparison_data.is_precomputed(sources):
            found = comparison_data.from_matrices([*sources, *filter(None, [given])], codings)
        else:
            reading = _reading(CLASSES, target, None, images, None, encoding)
            found = comparison_data.from_images(
                sources, given, settings, workers, combine=bool(combiners), codings=codings, reading=reading
            )
        chosen = chosen_splits(found.target, found.splits, train_per_class, splits, settings.seed)
        return comparison.compare(
            found.distances_for,
            found.target,
            found.classes,
            chosen,
            combiners,
            workers,
            seed=settings.seed,
            curves=curves,
        )


def open_workers(jobs: int | None, scheduler: str | None, progress: Progress) -> Workers:
    """This machine's ``jobs`` cores, or the cluster at ``scheduler``, reporting to ``progress``."""
    if scheduler is None:
        return ProcessWorkers(jobs, progress)
    from featcomb_app.parallel.cluster import ClusterWorkers

    return ClusterWorkers(scheduler, jobs, progress)


def _loaded(model: Predictor | Location) -> Predictor:
    return model if isinstance(model, Predictor) else load(model)


def _path(value: object, subject: str) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in os.fspath(value):
        raise FeatcombError(f"{subject} must be a path, not {value!r:.60}.")
    return Path(value)


def _optional_path(value: object, subject: str) -> Path | None:
    return None if value is None else _path(value, subject)


def _options(command: str, given: dict[str, Any]) -> "Options":
    from featcomb_app.training.options import Options

    if unknown := given.keys() - {field.name for field in fields(Options)}:
        raise FeatcombError(f"{command} has no option {min(unknown)!r}. See help(featcomb_app.{command}).")
    return Options(**given)


def _several(data: Data) -> list[Any]:
    is_one = isinstance(data, str | bytes) or hasattr(data, "columns") or not isinstance(data, Iterable)
    return [one if hasattr(one, "columns") else _path(one, "Data") for one in ([data] if is_one else data)]


def _reading(
    task: Task,
    target: Columns,
    earlier: TrainingSummary | None,
    images: Location | None,
    masks: Location | None,
    encoding: str | None,
    group_by_subfolder: bool = False,
) -> Reading:
    named = target.split(",") if isinstance(target, str) else target if isinstance(target, Iterable) else []
    columns = tuple(filter(None, (str(name).strip() for name in named)))
    known = tuple(earlier.classes) if earlier and task.name == earlier.task and task.is_supervised else ()
    return Reading(
        task=task,
        target=columns or tuple(earlier.target if earlier else ()),
        target_is_remembered=not columns,
        known_labels=known,
        images=_optional_path(images, "images"),
        masks=_optional_path(masks, "masks"),
        encoding=encoding,
        group_by_subfolder=group_by_subfolder,
    )
