"""What is wrong with a labelled set: doubtful labels, copies, related shots, outliers and leaks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from extractors.arrays import Indices
from featcomb_app.analysis.clean_list import write_clean_list
from featcomb_app.analysis.results import SMALL_CLASS, Audit, Leak, Suspect
from featcomb_app.datasets.examples import Dataset, Example, Tags, label_text
from featcomb_app.learning.folds import stratified_folds
from featcomb_app.learning.methods import method_for
from featcomb_app.learning.related.search import find_matches
from featcomb_app.learning.second_opinion import examine
from featcomb_app.learning.solvers import landmarks
from featcomb_app.model.prediction import Skipped
from featcomb_app.parallel.workers import Workers
from featcomb_app.training.candidates import ImageCandidates
from featcomb_app.training.drifted_copies import with_drifted_copies
from featcomb_app.training.options import Options
from featcomb_app.training.preparing import Prepared, prepare
from featcomb_app.training.training_set import readable


def audit(
    dataset: Dataset,
    against: Sequence[Example] | None,
    options: Options,
    workers: Workers,
    clean: Path | None = None,
) -> Audit:
    prepared = prepare(dataset, options, workers, for_audit=True)
    images, relations = prepared.images, prepared.images.relations
    paths, labels = [str(one) for one in images.examples], [label_text(one.label) for one in images.examples]
    suspects, outliers = _doubts(prepared, options.seed)
    duplicates = _sets(relations.copies, paths)
    related = [rows for rows in _sets(relations.groups, paths) if len(set(relations.copies[rows])) > 1]
    conflicts = [rows for rows in duplicates if len({labels[row] for row in rows}) > 1]
    leaks, leaked_in_other, skipped = (None, 0, []) if against is None else _leaks(prepared, against)
    if clean:
        write_clean_list(clean, images, {row for rows in conflicts for row in rows}, options.seed)

    listed = {*outliers, *(row for rows in duplicates + related for row in rows)}
    named = {leak.path for leak in leaks or []} | {suspect.path for suspect in suspects}
    sizes = Counter(
        name
        for one in images.examples
        for name in (one.label.present if isinstance(one.label, Tags) else [one.label])
    )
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
        task=options.chosen_task,
        related=[[paths[row] for row in rows] for rows in related],
        leaked_in_other=leaked_in_other,
        view=prepared.provider.recipe.view,
        decisions=dataset.decisions,
    )


def _sets(numbers: Indices, paths: list[str]) -> list[list[int]]:
    """The rows that share a number with another, in path order."""
    sets = defaultdict(list)
    for row in sorted(range(len(paths)), key=paths.__getitem__):
        sets[numbers[row]].append(row)
    return [rows for rows in sets.values() if len(rows) > 1]


def _doubts(prepared: Prepared, seed: int) -> tuple[list[Suspect], list[int]]:
    """A set too large for one kernel is audited in parts that each hold a share of every class."""
    images, target, workers, method = (
        prepared.images,
        prepared.images.target,
        prepared.provider.workers,
        method_for(prepared.preset),
    )
    everything = with_drifted_copies(images, method.sample_size, seed, drift=False)
    count = -(-len(target) // landmarks.EXACT_LIMIT)
    parts = stratified_folds(target.strata, images.relations.groups, count=count, seed=seed)
    suspects, apart = [], np.zeros(len(target))
    with ImageCandidates(
        prepared.provider, everything.samples, everything.sample, target.encoded.shape[1]
    ) as candidates:
        with workers.stage("Selecting features"):
            selection = method.select(
                candidates, target.part(candidates.sample).compact()[0], seed, workers.map, False
            )
        for part in np.unique(parts):
            rows, kernel = candidates.average(selection.weights, np.flatnonzero(parts == part))
            doubts, apart[rows] = examine(kernel, target.part(rows), selection.ridge, images.names)
            for doubt in doubts:
                example = images.examples[rows[doubt.row]]
                given, suggested = label_text(example.label), label_text(doubt.suggested)
                suspects.append(
                    Suspect(str(example), given, suggested, doubt.label_probability, doubt.confidence)
                )
    suspects.sort(key=lambda suspect: (suspect.label_probability, suspect.path))
    return suspects, [int(row) for row in np.argsort(-apart, kind="stable") if apart[row] > 0]


def _leaks(prepared: Prepared, against: Sequence[Example]) -> tuple[list[Leak], int, list[Skipped]]:
    images, provider, mapper = prepared.images, prepared.provider, prepared.provider.workers.map
    others, skipped = readable(against, provider.recipe.view, provider.workers, provider.cache, keep=False)
    own, theirs = images.fingerprints, np.array([scan.fingerprint for _, scan in others])
    matches = find_matches(own, theirs, mapper)
    leaks = [
        Leak(
            str(example),
            str(others[row][0]),
            label_text(example.label),
            label_text(others[row][0].label),
            bool(is_copy),
        )
        for example, row, is_copy in zip(images.examples, matches.row, matches.is_copy, strict=True)
        if row >= 0
    ]
    return (
        sorted(leaks, key=lambda leak: leak.path),
        int((find_matches(theirs, own, mapper).row >= 0).sum()),
        skipped,
    )
