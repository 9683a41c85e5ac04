"""From examples to images that are read and grouped, with the means to compute their candidate features."""

import logging
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from extractors.crop_features import needs_localiser
from extractors.names import for_channels
from featcomb_app.datasets.examples import Dataset
from featcomb_app.errors import FeatcombError
from featcomb_app.features.config import FeatureConfig
from featcomb_app.features.provider import FeatureProvider, fetch_networks
from featcomb_app.images.survey import fit_view, say_which_plane
from featcomb_app.model.contents import Model
from featcomb_app.parallel.workers import Workers
from featcomb_app.tasks.labels import label_text
from featcomb_app.training.options import Options
from featcomb_app.training.training_set import TrainingSet, read_training_set

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    dataset: Dataset
    options: Options
    preset: str
    images: TrainingSet
    #: It lacks its vocabularies, which must be learned from training images alone.
    blank_provider: FeatureProvider

    def provider(self) -> FeatureProvider:
        """With vocabularies from all the images."""
        return self.blank_provider.with_vocabularies(self.images.scans, self.options.seed)


def prepare(
    dataset: Dataset, options: Options, workers: Workers, *, keep_conflicts: bool = False
) -> Prepared:
    task, cache = options.chosen_task, options.open_cache()
    preset, names, start = _starting_point(dataset, options)
    if preset == "paper" and not task.is_classifier:
        raise FeatcombError("--preset paper learns classes only, as its SVM does. Use default or fast.")
    if not task.is_supervised:
        if options.features and not start.networks:
            raise FeatcombError(
                "--task anomaly selects its own features. --features can add only an hf: network."
            )
        names = []
    images = read_training_set(dataset, task, start.view, workers, cache, keep_conflicts=keep_conflicts)
    if options.earlier:
        _warn_of_lost_labels(options.earlier, images, dataset)
    return Prepared(dataset, options, preset, images, FeatureProvider(start, names, workers, cache))


def _starting_point(dataset: Dataset, options: Options) -> tuple[str, list[str], FeatureConfig]:
    """The preset, the candidates, and as much of the configuration as is known before the images are read."""
    sources = [example.source for example in dataset.examples]
    if (earlier := options.earlier) is None:
        preset = options.preset or "default"
        names, networks = fetch_networks(options.candidates(preset), {})
        view = fit_view(
            sources, size=options.size, crop=options.crop, intensity_range=options.intensity_range
        )
        return preset, for_channels(names, view.channels), FeatureConfig(view, {}, networks)

    view, preset = earlier.config.view, options.preset or earlier.summary.preset
    if options.size not in (None, view.size) or (options.crop and tuple(options.crop) != view.crop):
        raise FeatcombError(
            "--from keeps the earlier model's --size and --crop. Leave out either it or them."
        )
    say_which_plane(sources)
    tried = [score.name for score in earlier.summary.features if not needs_localiser(score.name)]
    keeps_candidates = preset == earlier.summary.preset and (tried or not options.chosen_task.is_supervised)
    names = options.candidates(preset, [*tried, *earlier.config.networks] if keeps_candidates else None)
    names, networks = fetch_networks(names, earlier.config.networks)
    view = replace(view, intensity_range=options.intensity_range or view.intensity_range)
    config = FeatureConfig(view, earlier.config.vocabularies, networks)
    return preset, for_channels(names, view.channels), config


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
    for names, how in ((missing, "are missing"), (changed, "are back at an old label, or have another")):
        if names:
            lost = f"{len(names)} labelled image(s) of the earlier model {how}"
            logger.warning("%s, such as %s. %s", lost, names[0], advice)
