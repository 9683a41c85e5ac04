"""What is wrong with a labelled set: doubtful labels, copies, outliers, small classes and leaks."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from featcomb_app.analysis.results import Audit, Leak, Suspect
from featcomb_app.datasets.examples import Example
from featcomb_app.learning.folds import stratified_folds
from featcomb_app.learning.related.copies import duplicate_pairs
from featcomb_app.learning.solvers.landmarks import EXACT_LIMIT
from featcomb_app.learning.suspicion import examine
from featcomb_app.model.prediction import Skipped
from featcomb_app.parallel.workers import Workers
from featcomb_app.training.fitting import features_and_kernel
from featcomb_app.training.options import Options
from featcomb_app.training.selecting import Study, study
from featcomb_app.training.training_set import readable

SMALL_CLASS = 10


def audit(
    examples: Sequence[Example], against: Sequence[Example] | None, options: Options, workers: Workers
) -> Audit:
    found = study(examples, options, workers, for_audit=True)
    images, task = found.images, found.images.task
    paths, labels = (
        [str(example) for example in images.examples],
        [example.label for example in images.examples],
    )
    suspects, outliers = _doubts(found, options.seed)

    sets = defaultdict(list)
    for row in sorted(range(len(task)), key=paths.__getitem__):
        sets[images.copies[row]].append(row)
    duplicates = [rows for rows in sets.values() if len(rows) > 1]
    leaks, skipped = (None, []) if against is None else _leaks(found, against)
    listed = {*outliers, *(row for rows in duplicates for row in rows)}
    leaked = {leak.path for leak in leaks or []} | {suspect.path for suspect in suspects}
    return Audit(
        images=len(task),
        classes=images.classes,
        suspects=suspects,
        duplicates=[[paths[row] for row in rows] for rows in duplicates],
        conflicts=[
            [paths[row] for row in rows] for rows in duplicates if len({labels[row] for row in rows}) > 1
        ],
        outliers=[paths[row] for row in outliers],
        small_classes={
            name: int(size)
            for name, size in zip(images.classes, task.class_sizes, strict=True)
            if size < SMALL_CLASS
        },
        leaks=leaks,
        labels={path: labels[row] for row, path in enumerate(paths) if row in listed or path in leaked},
        skipped=images.skipped + skipped,
    )


def _doubts(found: Study, seed: int) -> tuple[list[Suspect], list[int]]:
    """A set too large for one kernel is audited in parts that each hold a share of every class."""
    images, task = found.images, found.images.task
    parts = stratified_folds(task.labels, images.copies, count=-(-len(task) // EXACT_LIMIT), seed=seed)
    suspects, apart = [], np.zeros(len(task))
    for members in (np.flatnonzero(parts == part) for part in np.unique(parts)):
        with features_and_kernel(found, members) as (rows, _, kernel):
            part = task.part(rows)
            probabilities, apart[rows] = examine(kernel, part, found.selection.ridge)
        best = probabilities.argmax(axis=1)
        for at in np.flatnonzero((best != part.labels) & part.judged):
            example, given = images.examples[rows[at]], float(probabilities[at, part.labels[at]])
            suspects.append(
                Suspect(
                    str(example),
                    example.label,
                    images.classes[best[at]],
                    given,
                    float(probabilities[at, best[at]]),
                )
            )
    suspects.sort(key=lambda suspect: (suspect.label_probability, suspect.path))
    return suspects, [int(row) for row in np.argsort(-apart, kind="stable") if apart[row] > 0]


def _leaks(found: Study, against: Sequence[Example]) -> tuple[list[Leak], list[Skipped]]:
    images, provider = found.images, found.provider
    others, skipped = readable(against, provider.recipe.view, provider.workers, provider.cache)
    own = np.array([scan.fingerprint for scan in images.scans])
    theirs = np.array([scan.fingerprint for _, scan in others])
    # Searching from both sides names every image that has a copy, however many equal ones there are.
    pairs = np.unique(
        np.vstack([duplicate_pairs(own, theirs), duplicate_pairs(theirs, own)[:, ::-1]]), axis=0
    )
    leaks = [Leak(str(images.examples[row]), str(others[other][0])) for row, other in pairs]
    return sorted(leaks, key=lambda leak: (leak.path, leak.other)), skipped
