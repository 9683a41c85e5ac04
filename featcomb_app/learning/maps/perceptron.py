"""A perceptron with one hidden layer that tells flawed cells from sound ones.

It learns from bags of cells, so that a label need not say which of them holds the flaw. Each bag remembers
its most suspicious cells: in a sound bag they are the hard negatives, and in a bad image the flaw.
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices

HIDDEN = 64
_BAGS_A_STEP, _REMEMBERED = 16, 16
_RATE, _DECAY, _NOISE = 0.01, 0.03, 0.2


class Kind(IntEnum):
    SOUND = 0
    MASKED = 1
    PAINTED = 2
    #: A bad image without a mask.
    SOMEWHERE = 3


#: For each kind: how many cells are tried anew, then the number and weight of the most suspicious cells
#: that are learnt from, and of random ones.
_LESSONS = {
    Kind.SOUND: (112, 8, 1.2, 8, 0.5),
    Kind.MASKED: (8, 3, 0.5, 8, 0.5),
    Kind.PAINTED: (8, 3, 0.15, 8, 0.15),
    Kind.SOMEWHERE: (112, 6, 1.0, 0, 0.0),
}


class Bags:
    """Each bag is the row of its image, its kind, and `(count, features)` cells, the oddest first."""

    def __init__(self, bags: Sequence[tuple[int, Kind, NDArray[np.int8]]]) -> None:
        rows, kinds, cells = zip(*bags, strict=True)
        self.rows, self.kinds, self.cells = np.array(rows), np.array(kinds), np.concatenate(cells)
        self.sizes = np.array([len(one) for one in cells])
        self.starts = np.cumsum(self.sizes) - self.sizes

    def draw(self, bags: Indices, count: int, random: np.random.Generator) -> Indices:
        return (
            self.starts[bags, None] + random.integers(2**31, size=(len(bags), count)) % self.sizes[bags, None]
        )


def odds(cells: NDArray, arrays: Mapping[str, NDArray]) -> Floats:
    """The log odds that each cell, along the last axis, is flawed."""
    hidden = cells.reshape(-1, cells.shape[-1]).astype(np.float32) @ arrays["weights"] + arrays["biases"]
    return (np.maximum(hidden, 0) @ arrays["votes"] + arrays["prior"]).reshape(cells.shape[:-1])


def fit_perceptron(bags: Bags, usable: NDArray[np.bool_], steps: int, seed: int) -> dict[str, Floats]:
    """Adam on the logistic loss, from the bags of the images that are `usable`."""
    random = np.random.default_rng(seed)
    pools = {
        kind: pool for kind in Kind if len(pool := np.flatnonzero(usable[bags.rows] & (bags.kinds == kind)))
    }
    usual = bags.cells[
        bags.draw(random.choice(np.concatenate([*pools.values()][:1]), 256), 16, random).ravel()
    ]
    centre, spread = usual.mean(axis=0, dtype=np.float32), usual.std(axis=0, dtype=np.float32) + 1
    depth = len(centre)
    noise = _NOISE * random.standard_normal((4096, depth), np.float32)
    values = random.normal(0, 0.05, (depth + 2) * HIDDEN + 1).astype(np.float32)
    weights, (biases, votes), prior = (
        values[:-1].reshape(-1, HIDDEN)[:-2],
        values[:-1].reshape(-1, HIDDEN)[-2:],
        values[-1:],
    )
    votes *= 4
    momentum, power = np.zeros((2, len(values)), np.float32)
    suspicious = bags.starts[:, None] + np.arange(_REMEMBERED) % bags.sizes[:, None]

    def on_raw_cells() -> dict[str, Floats]:
        scaled = weights / spread[:, None]
        return {"weights": scaled, "biases": biases - centre @ scaled, "votes": votes, "prior": prior}

    for step in range(1, steps + 1):
        arrays, picked, shares, truths = on_raw_cells(), [], [], []
        for kind, pool in pools.items():
            if kind is Kind.SOMEWHERE and step < steps // 5:
                continue  # Until it knows some flaws, it would settle on the wrong cells.
            tries, top, top_weight, others, others_weight = _LESSONS[kind]
            batch = pool[random.integers(len(pool), size=_BAGS_A_STEP)]
            fresh = bags.draw(batch, tries, random)
            tried = np.hstack([suspicious[batch], fresh])
            order = np.argsort(-odds(bags.cells[tried], arrays), axis=1)[:, :_REMEMBERED]
            suspicious[batch] = best = np.take_along_axis(tried, order, axis=1)
            for cells, weight in ((best[:, :top], top_weight), (fresh[:, :others], others_weight)):
                picked.append(cells.ravel())
                shares.append(np.full(cells.size, weight / max(cells.size, 1), np.float32))
                truths.append(np.full(cells.size, kind is not Kind.SOUND))
        inputs = (bags.cells[np.concatenate(picked)] - centre) / spread
        inputs += noise[random.integers(len(noise) - len(inputs)) :][: len(inputs)]
        hidden = np.maximum(inputs @ weights + biases, 0)
        errors = ((np.tanh((hidden @ votes + prior) / 2) + 1) / 2 - np.concatenate(truths)) * np.concatenate(
            shares
        )
        blame = errors[:, None] * votes * (hidden > 0)
        slope = np.concatenate(
            [(inputs.T @ blame).ravel(), blame.sum(axis=0), errors @ hidden, [errors.sum()]]
        )
        momentum += 0.1 * (slope - momentum)
        power += 0.01 * (slope**2 - power)
        rate = _RATE * min(1, 2.02 - 2 * step / steps)
        values -= rate * (momentum / (np.sqrt(power / (1 - 0.99**step)) + 1e-6) + _DECAY * values)
    return on_raw_cells()
