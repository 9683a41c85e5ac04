"""The paper preset against the same pipeline on stock libraries, which is timed on samples and scaled."""

import json
from functools import partial

import numpy as np
from joblib import Parallel, cpu_count, delayed
from sklearn.cluster import KMeans
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.model_selection import cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

import featcomb_app
from benchmarks import datasets, stock
from benchmarks.measuring import SCRATCH, featcomb, run_parts, seconds, show, side_by_side
from extractors import vocabularies
from extractors.encoding import words
from extractors.table import PAPER
from featcomb_app.features.provider import FeatureProvider
from featcomb_app.features.samples import Sample
from featcomb_app.features.scanning import scan
from featcomb_app.learning.kernels.kernel import ChiSquaredKernel
from featcomb_app.model.predictor import Predictor
from featcomb_app.parallel.processes import ProcessWorkers

SAMPLE = 160


def chi_squared() -> None:
    rows, others = np.random.default_rng(0).dirichlet(np.ones(2000), (2, 1024)).astype(np.float32)
    ChiSquaredKernel().cross_distances(rows[:8], others)
    theirs, ours = side_by_side(
        3,
        partial(seconds, lambda: additive_chi2_kernel(rows, others)),
        partial(seconds, lambda: ChiSquaredKernel().cross_distances(rows, others)),
    )
    show(
        "Chi-squared, 1024 x 1024 dense histograms, one core",
        f"{ours:.3f} s against {theirs:.2f} s: {theirs / ours:.1f}x",
    )


def whole_job() -> None:
    train, test = (datasets.images_in(datasets.root() / "scene15" / part) for part in ("train", "test"))
    model, data = SCRATCH / "paper.model", datasets.root() / "scene15"
    training = featcomb("train", data / "train", "-o", model, "--preset", "paper", "--no-cache", "--json")
    testing = featcomb("evaluate", model, data / "test", "--json")
    selected = json.loads(training.output)["selected"]
    show(
        "featcomb",
        f"train {training}; evaluate {testing}; model {model.stat().st_size / 1e6:.1f} MB; kept {selected}",
    )

    config, sample = featcomb_app.load(model).model.config, train.sample(SAMPLE).paths
    with Parallel(-1) as parallel, ProcessWorkers() as workers:
        parallel(delayed(stock.read)(path) for path in sample)  # Starts the processes, untimed.
        books: dict[str, KMeans] = {}
        stages = {"vocabularies": seconds(lambda: books.update(_stock_vocabularies(sample, parallel)))}
        rows: list[dict] = []

        def extract_stock() -> None:
            rows[:] = [
                row
                for part in parallel(delayed(_stock_features)(sample[at::8], books) for at in range(8))
                for row in part
            ]

        def extract_ours() -> None:
            list(FeatureProvider(config, list(PAPER), workers, None).features(scans))

        # As in training, on processes that have started. Each image is decoded again, as the baseline's is.
        scans = [Sample(one) for one in scan(sample, config.view, workers, None, keep=False)]
        extract_ours()
        theirs, ours = side_by_side(3, partial(seconds, extract_stock), partial(seconds, extract_ours))
        show(
            "Extraction of all eight, an image",
            f"{1000 * ours / SAMPLE:.1f} ms against {1000 * theirs / SAMPLE:.1f}: {theirs / ours:.1f}x",
        )
        stages["extraction"] = theirs / SAMPLE * (len(train) + len(test))

    # Like featcomb, the baseline compares test images on the selected features only, and uses every core.
    pairs = {name: len(train) ** 2 + len(train) * len(test) * (name in selected) for name in PAPER}
    matrices = {name: np.array([row[name] for row in rows]) for name in PAPER}
    stages["distances"] = sum(
        seconds(partial(additive_chi2_kernel, matrices[name])) / SAMPLE**2 * pairs[name] / cpu_count()
        for name in PAPER
    )
    stages["SVMs"] = _stock_svm_seconds(featcomb_app.load(model))
    total, our_total = sum(stages.values()), training.seconds + testing.seconds
    show(
        "Baseline, scaled from samples, without dominant sets",
        {stage: round(time, 1) for stage, time in stages.items()},
    )
    show("Whole Scene-15 job", f"{our_total:.1f} s against {total:.0f} s: {total / our_total:.1f}x")


def _stock_features(paths: list, books: dict[str, KMeans]) -> list[dict]:
    return [stock.features(path, books) for path in paths]


def _stock_vocabularies(paths: list, parallel: Parallel) -> dict[str, KMeans]:
    found = parallel(
        delayed(stock.local_descriptors)(stock.read(path)) for path in paths[: vocabularies.IMAGES]
    )
    count, random = 500 * words.SAMPLES_PER_WORD, np.random.default_rng(0)
    return {
        name: KMeans(500, init="random", n_init=1, max_iter=words.ITERATIONS, random_state=0).fit(
            random.permutation(np.vstack([descriptors[name][0] for descriptors, _ in found]))[:count].astype(
                np.float32
            )
        )
        for name in found[0][0]
    }


def _stock_svm_seconds(predictor: Predictor) -> float:
    """One point of the curve on a real kernel, scaled to eight points and the final fit."""
    name, packed = next(iter(predictor.model.head.classifier.stored.items()))
    distances = ChiSquaredKernel().pairwise_distances(PAPER[name].unpack(packed))
    gram, labels = (
        ChiSquaredKernel().scaled_to(distances)(distances).astype(np.float64),
        predictor.model.head.stored_strata,
    )
    classifier = OneVsRestClassifier(SVC(C=1000, kernel="precomputed"))
    return (
        seconds(lambda: cross_val_predict(classifier, gram, labels, cv=5)) * (len(PAPER) + 0.3) / cpu_count()
    )


if __name__ == "__main__":
    run_parts(__doc__, {"chi-squared": chi_squared, "job": whole_job})
