"""From examples to images that are read, with the means to compute their candidate features."""

import logging
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from extractors.close_look import needs_finder
from extractors.names import for_channels
from featcomb_app.datasets.examples import Dataset, label_text
from featcomb_app.datasets.good_class import good_class
from featcomb_app.errors import FeatcombError
from featcomb_app.features.provider import FeatureProvider, fetch_networks, learn_provider
from featcomb_app.features.recipe import Recipe
from featcomb_app.images.survey import fit_view, say_which_plane
from featcomb_app.model.contents import Model
from featcomb_app.parallel.workers import Workers
from featcomb_app.training.options import Options
from featcomb_app.training.training_set import TrainingSet, read_training_set

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    preset: str
    images: TrainingSet
    provider: FeatureProvider
    #: The class of good images.
    good: str | None


def prepare(dataset: Dataset, options: Options, workers: Workers, *, for_audit: bool = False) -> Prepared:
    preset, names, start = _starting_point(dataset, options)
    if preset == "paper" and options.chosen_task != "classes":
        raise FeatcombError("--preset paper learns classes only, as its SVM does. Use default or fast.")
    good, cache = None if for_audit else _good_class(dataset, options), options.open_cache()
    if options.chosen_task == "anomaly":
        if options.features and not start.networks:
            raise FeatcombError(
                "--task anomaly chooses its own experts. --features can add only an hf: network."
            )
        names = []
    images = read_training_set(
        dataset, options.chosen_task, start.view, workers, cache, keep_conflicts=for_audit
    )
    if options.earlier:
        _warn_of_lost_labels(options.earlier, images, dataset)
    provider = learn_provider(images.scans, names, start, seed=options.seed, workers=workers, cache=cache)
    if good is not None and good not in images.names:
        raise FeatcombError(f"None of the images of the good class {good} can be used.")
    return Prepared(preset, images, provider, good)


def _good_class(dataset: Dataset, options: Options) -> str | None:
    task, has_rate = options.chosen_task, bool(options.max_missed or options.max_rejected)
    if task in ("tags", "number"):
        if options.good or has_rate:
            raise FeatcombError(
                f"--good, --max-missed and --max-rejected part good images from bad, and --task "
                f"{task} has no good class."
            )
        return None
    classes = sorted({str(example.label) for example in dataset.examples})
    good = (
        classes[0]
        if task == "anomaly" and len(classes) == 1 and not options.good
        else good_class(classes, options.good and str(options.good))
    )
    if good is None and (has_rate or task == "anomaly"):
        raise FeatcombError(
            f"Which class holds the good images? Name one of {', '.join(classes[:20])} with --good."
        )
    return good


def _starting_point(dataset: Dataset, options: Options) -> tuple[str, list[str], Recipe]:
    """The preset, the candidates, and as much of the recipe as is known before the images are read."""
    if (earlier := options.earlier) is None:
        preset = options.preset or "default"
        names, networks = fetch_networks(options.candidates(preset), {})
        sources = [example.source for example in dataset.examples]
        view = fit_view(
            sources, size=options.size, crop=options.crop, intensity_range=options.intensity_range
        )
        return preset, for_channels(names, view.channels), Recipe(view, {}, networks)

    view, preset = earlier.recipe.view, options.preset or earlier.summary.preset
    if options.size not in (None, view.size) or (options.crop and tuple(options.crop) != view.crop):
        raise FeatcombError(
            "--from keeps the earlier model's --size and --crop. Leave out either it or them."
        )
    say_which_plane([example.source for example in dataset.examples])
    tried = [score.name for score in earlier.summary.features if not needs_finder(score.name)]
    same_preset = preset == earlier.summary.preset
    names = options.candidates(
        preset,
        [*tried, *earlier.recipe.networks]
        if same_preset and (tried or options.chosen_task == "anomaly")
        else None,
    )
    names, networks = fetch_networks(names, earlier.recipe.networks)
    view = replace(view, intensity_range=options.intensity_range or view.intensity_range)
    return preset, for_channels(names, view.channels), Recipe(view, earlier.recipe.vocabularies, networks)


def _warn_of_lost_labels(earlier: Model, images: TrainingSet, dataset: Dataset) -> None:
    """Images are known by their fingerprints, so that moving or renaming one does not count as losing it."""
    had = earlier.training
    by_pixels = len(had.fingerprints) > 0
    labels: dict[object, set[str]] = {}
    for example, image in zip(images.examples, images.scans, strict=True):
        key = image.fingerprint.tobytes() if by_pixels else PurePosixPath(example.name).name
        labels.setdefault(key, set()).add(label_text(example.label))
    decided = {
        (PurePosixPath(one.path).name, one.left_out)
        for one in set(dataset.decisions) - set(earlier.decisions)
    }
    missing, changed = [], []
    for at, (name, label) in enumerate(zip(had.names, had.labels, strict=True)):
        file = PurePosixPath(name).name
        now = labels.get(had.fingerprints[at].tobytes() if by_pixels else file)
        if now is None and (file, True) not in decided:
            missing.append(name)
        elif now and label not in now and (file, False) not in decided:
            changed.append(f"{name} ({label}, now {min(now)})")
    advice = "If that is not meant, add the data or the corrections that it was trained on."
    if missing:
        logger.warning(
            "%d labelled image(s) of the earlier model are missing, such as %s. %s",
            len(missing),
            missing[0],
            advice,
        )
    if changed:
        logger.warning(
            "%d image(s) of the earlier model are back at an old label, or have another, such as %s. %s",
            *(len(changed), changed[0], advice),
        )
