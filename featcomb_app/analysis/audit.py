"""What is wrong with a labelled set: label issues, copies, near-duplicates, outliers and leaks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.analysis.clean_list import write_clean_list
from featcomb_app.analysis.results import SMALL_CLASS, Audit, Leak, Suspect
from featcomb_app.datasets.examples import Dataset, Example
from featcomb_app.duplicates.search import find_matches
from featcomb_app.learning.folds import stratified_folds
from featcomb_app.learning.methods import method_for
from featcomb_app.learning.pipeline import Learned, learn_again, select
from featcomb_app.learning.solvers import landmarks
from featcomb_app.parallel.workers import Workers
from featcomb_app.tasks.labels import label_text, names_in
from featcomb_app.tasks.prediction import Skipped
from featcomb_app.training.augmented_rows import with_augmented_copies
from featcomb_app.training.candidates import ImageCandidates
from featcomb_app.training.options import Options
from featcomb_app.training.preparing import Prepared, prepare
from featcomb_app.training.training_set import readable

#: Tukey's fence: an outlier's familiarity lies this many interquartile ranges below the first quartile.
FENCE = 1.5


def audit(
    dataset: Dataset,
    against: Sequence[Example] | None,
    options: Options,
    workers: Workers,
    clean: Path | None = None,
) -> Audit:
    prepared = prepare(dataset, options, workers, keep_conflicts=True)
    images, (copies, near_duplicates) = prepared.images, prepared.images.grouping.duplicates
    paths, labels = [str(one) for one in images.examples], [label_text(one.label) for one in images.examples]
    suspects, outliers = _suspects_and_outliers(prepared)
    duplicates = _sets(copies, paths)
    related = [rows for rows in _sets(near_duplicates, paths) if len(set(copies[rows])) > 1]
    conflicts = [rows for rows in duplicates if len({labels[row] for row in rows}) > 1]
    leaks, leaked_in_other, skipped = (None, 0, []) if against is None else _leaks(prepared, against)
    if clean:
        write_clean_list(clean, images, {row for rows in conflicts for row in rows}, options.seed)

    listed = {*outliers, *(row for rows in duplicates + related for row in rows)}
    named = {leak.path for leak in leaks or []} | {suspect.path for suspect in suspects}
    sizes = Counter(name for one in images.examples for name in names_in(one.label))
    return Audit(
        images=len(paths),
        classes=images.names,
        suspects=suspects,
        duplicates=[[paths[row] for row in rows] for rows in duplicates],
        conflicts=[[paths[row] for row in rows] for rows in conflicts],
        outliers=[paths[row] for row in outliers],
        small_classes={name: sizes[name] for name in images.names if sizes[name] < SMALL_CLASS},
        leaks=leaks,
        labels={path: labels[row] for row, path in enumerate(paths) if row in listed or path in named},
        skipped=images.skipped + skipped,
        task=options.chosen_task.name,
        related=[[paths[row] for row in rows] for rows in related],
        leaked_in_other=leaked_in_other,
        view=prepared.blank_provider.config.view,
        decisions=dataset.decisions,
    )


def _sets(numbers: Indices, paths: list[str]) -> list[list[int]]:
    """The rows that share a number with another, in path order."""
    sets = defaultdict(list)
    for row in sorted(range(len(paths)), key=paths.__getitem__):
        sets[numbers[row]].append(row)
    return [rows for rows in sets.values() if len(rows) > 1]


def _suspects_and_outliers(prepared: Prepared) -> tuple[list[Suspect], list[int]]:
    """A set too large for one kernel is audited in parts that each hold a share of every class."""
    images, target, seed = prepared.images, prepared.images.target, prepared.options.seed
    provider = prepared.provider()
    method = method_for(prepared.preset)(seed, provider.workers.map)
    rows = with_augmented_copies(images, method.sample_size, seed, augment=False)
    count = -(-len(target) // landmarks.EXACT_LIMIT)
    parts = stratified_folds(target.strata, images.grouping.duplicates.groups, count=count, seed=seed)
    suspects, beyond_fence = [], np.zeros(len(target))
    with ImageCandidates(provider, rows.samples, rows.sample, target.encoded.shape[1]) as candidates:
        with provider.workers.stage("Selecting features"):
            selection = select(candidates, target, method)
        for number in np.unique(parts):
            part, kernel = candidates.average(selection.weights, np.flatnonzero(parts == number))
            learned = learn_again(kernel, target.subset(part), selection)
            for issue in learned.target.label_issues(
                learned.outputs, learned.calibration, images.names, learned.fit.refit
            ):
                example = images.examples[part[issue.row]]
                labels = label_text(example.label), label_text(issue.suggested)
                suspects.append(Suspect(str(example), *labels, issue.label_probability, issue.confidence))
            beyond_fence[part] = _beyond_fence(learned)
    suspects.sort(key=lambda suspect: (suspect.label_probability, suspect.path))
    return suspects, [int(row) for row in np.argsort(-beyond_fence, kind="stable") if beyond_fence[row] > 0]


def _beyond_fence(learned: Learned) -> NDArray:
    _, familiarities = learned.fit_familiarity()
    lower, upper = np.quantile(familiarities, [0.25, 0.75])
    return ((lower - familiarities) / max(upper - lower, 1) - FENCE) * learned.target.scorable


def _leaks(prepared: Prepared, against: Sequence[Example]) -> tuple[list[Leak], int, list[Skipped]]:
    images, provider = prepared.images, prepared.blank_provider
    others, skipped = readable(against, provider.config.view, provider.workers, provider.cache, keep=False)
    own, theirs = images.fingerprints, np.array([scan.fingerprint for _, scan in others])
    matches, leaks = find_matches(own, theirs, provider.workers.map), []
    for example, row, is_copy in zip(images.examples, matches.row, matches.is_copy, strict=True):
        if row >= 0:
            other, _ = others[row]
            labels = label_text(example.label), label_text(other.label)
            leaks.append(Leak(str(example), str(other), *labels, bool(is_copy)))
    leaked_in_other = int((find_matches(theirs, own, provider.workers.map).row >= 0).sum())
    return sorted(leaks, key=lambda leak: leak.path), leaked_in_other, skipped
