"""How codings fare when a share of the SIFT descriptors of every image is replaced by noise."""

import zlib
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import datasets
from benchmarks.accuracy import accuracy_of
from benchmarks.measuring import run_parts, show
from extractors import sources, vocabularies
from extractors.arrays import Pixels
from extractors.builders import words
from extractors.frame import Frame
from extractors.grid import Descriptors
from featcomb_app.images.decode import decode
from featcomb_app.images.view import View
from featcomb_app.learning.kernels.kernel import ChiSquaredKernel
from featcomb_app.learning.solvers.svm import fit_svm
from featcomb_app.parallel.workers import Workers

CODINGS = ("localized-soft", "sac", "gsc", "glsc")
SHARES = (0.0, 0.3)
TEST_IMAGES = 1000


def _with_noise(share: float, frame: Frame) -> Descriptors:
    """Noise is the root of a random histogram, so it has the sign and length of a real descriptor."""
    values, positions = frame.shared(sources.SIFT.describe)
    random = np.random.default_rng(zlib.crc32(frame.pixels.tobytes()))
    noisy, values = random.random(len(values)) < share, values.copy()
    values[noisy] = np.sqrt(random.dirichlet(np.ones(values.shape[1]), noisy.sum()))
    return Descriptors(values, positions)


def measure(protocol: str, train_count: int) -> None:
    train, test = next(datasets.splits(protocol))
    train, test = train.sample(train_count), test.sample(TEST_IMAGES)
    classes, labels = np.unique(train.labels, return_inverse=True)
    noisy = {share: replace(sources.SIFT, describe=partial(_with_noise, share)) for share in SHARES}
    features = {
        (coding, share): words("", noisy[share], coding=coding, pooling="max")
        for coding in CODINGS
        for share in SHARES
    }
    with Workers() as workers:
        images = [decode(path, View(256)) for path in train.paths + test.paths]
        learned = vocabularies.learn(
            [words("", sources.SIFT)], images[: vocabularies.IMAGES], size=256, seed=0
        )

        def extract(pixels: Pixels) -> dict:
            frame = Frame(pixels, learned)
            return {key: feature.pack(feature.compute(frame)) for key, feature in features.items()}

        packed = list(workers.map(extract, images))

        def accuracy(key: tuple[str, float]) -> float:
            known, unknown = np.split(
                features[key].unpack(np.array([row[key] for row in packed])), [len(train)]
            )
            distances = ChiSquaredKernel().pairwise_distances(known)
            kernel = ChiSquaredKernel().scaled_to(distances)
            coefficients, bias = fit_svm(kernel(distances), labels, len(classes))
            scores = kernel(kernel.cross_distances(unknown, known)) @ coefficients + bias
            return accuracy_of(test.labels, classes[scores.argmax(axis=1)].tolist())

        for (coding, share), result in zip(features, workers.map(accuracy, features), strict=True):
            show(f"{protocol}, {coding}, {share:.0%} noise", f"{result:.1f}")


if __name__ == "__main__":
    run_parts(__doc__, {name: partial(measure, name, 1500) for name in ("scene15", "caltech101")})
