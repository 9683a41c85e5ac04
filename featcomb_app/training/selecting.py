"""From labelled images to a choice of features: the part of training that an audit shares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extractors.arrays import Floats, Indices
from extractors.costs import Costs, own_cost
from extractors.names import feature
from featcomb_app.datasets.examples import Example
from featcomb_app.errors import FeatcombError
from featcomb_app.features.provider import FeatureProvider, fetch_networks, learn_provider
from featcomb_app.features.recipe import Features, Recipe
from featcomb_app.features.store import FeatureStore
from featcomb_app.images.survey import fit_view
from featcomb_app.learning import pipeline as methods
from featcomb_app.learning.kernels.kernel import kernel, mean_distance
from featcomb_app.learning.selection import iac
from featcomb_app.learning.solvers.landmarks import EXACT_LIMIT
from featcomb_app.model.contents import Part
from featcomb_app.model.file import read_model
from featcomb_app.parallel.workers import Workers
from featcomb_app.training.options import Options
from featcomb_app.training.training_set import TrainingSet, read_training_set


@dataclass(frozen=True)
class Study:
    preset: str
    images: TrainingSet
    provider: FeatureProvider
    #: The images that selection looked at, and the classes among them.
    sample: Indices
    sample_classes: Indices
    selection: iac.Selection
    #: The selected features, the heaviest first.
    parts: list[Part]
    #: For the sample: the selected features, and the average of their kernels.
    sample_features: Features
    sample_kernel: Floats


def study(
    examples: Sequence[Example], options: Options, workers: Workers, *, for_audit: bool = False
) -> Study:
    preset, names, start = _starting_point(examples, options)
    cache = options.open_cache()
    images = read_training_set(examples, start.view, workers, cache, keep_conflicts=for_audit)
    provider = learn_provider(images.scans, names, start, seed=options.seed, workers=workers, cache=cache)
    names = provider.names

    sample = images.task.sample(methods.sample_size(preset))
    task, sample_classes = images.task.part(sample).compact()
    scans = [images.scans[row] for row in sample]
    kernels = np.empty((len(names), len(sample), len(sample)), np.float32)
    with FeatureStore(len(sample)) as store:
        store.extend(provider.features(scans))

        def build(index: int) -> tuple[float, float]:
            entry = feature(names[index])
            rows = entry.unpack(store[names[index]])
            distances = provider.distances(names[index], scans, rows)
            scale = mean_distance(distances)
            kernels[index] = kernel(distances, scale, linear=entry.metric == "linear")
            return scale, own_cost(
                entry, rows, stored=min(len(images.task), EXACT_LIMIT), classes=len(images.classes)
            )

        built = workers.progress(workers.map(build, range(len(names))), "Building kernels", len(names))
        scales, own_costs = zip(*built, strict=True)
        costs = Costs([feature(name).steps for name in names], own_costs, start.view.size)
        networks = [at for at, name in enumerate(names) if name in start.networks]
        with workers.stage("Selecting features"):
            selection = methods.select(
                preset,
                kernels,
                task,
                options.seed,
                workers.map,
                costs=costs,
                favoured=networks,
                estimate=not for_audit,
            )
        weights = selection.weights
        kept = [at for at in selection.curves[selection.winner].order if weights[at] > 0]
        parts = [
            Part(names[at], float(weights[at]), scales[at])
            for at in sorted(kept, key=lambda at: -weights[at])
        ]
        features = {part.name: store[part.name] for part in parts}
    return Study(
        preset,
        images,
        provider,
        sample,
        sample_classes,
        selection,
        parts,
        features,
        iac.average(kernels, weights),
    )


def _starting_point(examples: Sequence[Example], options: Options) -> tuple[str, list[str], Recipe]:
    """The preset, the candidates, and as much of the recipe as is known before the images are read."""
    if options.from_model is None:
        preset = options.preset or "default"
        names, networks = fetch_networks(options.candidates(preset), {})
        view = fit_view([example.source for example in examples], size=options.size, crop=options.crop)
        return preset, names, Recipe(view, {}, networks)

    earlier = read_model(options.from_model)
    view, preset = earlier.recipe.view, options.preset or earlier.summary.preset
    if options.size not in (None, view.size) or (options.crop and tuple(options.crop) != view.crop):
        raise FeatcombError(
            "--from keeps the earlier model's --size and --crop. Leave out either it or them."
        )
    same_preset = preset == earlier.summary.preset
    names = options.candidates(
        preset, [score.name for score in earlier.summary.features] if same_preset else None
    )
    names, networks = fetch_networks(names, earlier.recipe.networks)
    return preset, names, Recipe(view, earlier.recipe.vocabularies, networks)
