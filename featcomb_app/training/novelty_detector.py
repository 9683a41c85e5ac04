"""The lookout: a small second machine that tells training images from decoys.

A classifier has seen only its own classes, and may be sure of a plain texture. The lookout has seen what
they are not.
"""

from dataclasses import dataclass, replace

import numpy as np

from extractors.arrays import Floats, Indices
from extractors.names import feature
from featcomb_app.features.decoys import decoy
from featcomb_app.features.recipe import stacked
from featcomb_app.features.scanning import Scan
from featcomb_app.learning.kernels.kernel import pairwise_distances
from featcomb_app.learning.solvers.least_squares import LeastSquares, joint_groups
from featcomb_app.model.contents import Machine, Part
from featcomb_app.model.scoring import weighted_kernel
from featcomb_app.training.machine import build_machine
from featcomb_app.training.selecting import Study

REAL_IMAGES = 320
DECOYS = 64


@dataclass(frozen=True)
class Lookout:
    #: Its one score is near 0 for an image like those of training, and near 1 for a decoy.
    machine: Machine
    #: The training images that it learned from, and their scores while their group was held out.
    rows: Indices
    held_out: Floats


def train_lookout(study: Study, seed: int) -> Lookout:
    provider, parts = study.provider, _cheap_parts(study.parts)
    chosen = study.images.task.part(study.sample).sample(REAL_IMAGES, fewest=1)
    rows, names = study.sample[chosen], [part.name for part in parts]
    parents = rows[:DECOYS]

    def decoy_of(row: int) -> Scan:
        parent = study.images.scans[row]
        random = np.random.default_rng([seed, *parent.digest[:8]])
        return Scan.of(decoy(parent.pixels(provider.recipe.view), random))

    decoys = list(provider.workers.map(decoy_of, parents))
    spoilt = stacked(list(provider.features(decoys, names, "Learning what is unfamiliar")), names)
    features = {name: np.concatenate([study.sample_features[name][chosen], spoilt[name]]) for name in names}

    def part_kernel(part: Part) -> Floats:
        entry = feature(part.name)
        return weighted_kernel(part, pairwise_distances(entry.metric, entry.unpack(features[part.name])))

    kernel = np.sum(list(provider.workers.map(part_kernel, parts)), axis=0)
    is_decoy = (np.arange(len(kernel)) >= len(rows)).astype(np.float32)[:, None]
    groups = study.images.task.groups[np.concatenate([rows, parents])]
    fit = LeastSquares(kernel, is_decoy, joint_groups(groups))
    machine = build_machine(parts, features.__getitem__, fit.coefficients, fit.bias, provider.workers.map)
    return Lookout(machine, rows, fit.held_out[: len(rows), 0])


def _cheap_parts(parts: list[Part]) -> list[Part]:
    """The linear parts, which cost next to nothing to apply; failing those, the heaviest one."""
    cheap = [part for part in parts if part.is_linear] or parts[:1]
    return [replace(part, weight=part.weight / sum(one.weight for one in cheap)) for part in cheap]
