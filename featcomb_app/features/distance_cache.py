"""Distance matrices that outlive a run, so that retraining compares only the images that are new."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.features.cache import Cache
from featcomb_app.learning.blocks import Map
from featcomb_app.learning.kernels.kernel import Kernel

#: A larger matrix would push too many features out of the cache.
MOST_IMAGES = 3200
#: With more new images than this share, working on a half of the matrix is quicker than on their rows.
MOST_NEW_SHARE = 0.2


def remembered_distances(
    cache: Cache | None,
    key: str,
    digests: Sequence[bytes],
    kernel: Kernel,
    rows: NDArray,
    mapper: Map = map,
    *,
    first: int | None = None,
) -> Floats:
    """Exactly ``pairwise_distances``, if rows keep their order, before ``first`` and after it."""
    if cache is None or len(rows) > MOST_IMAGES:
        return kernel.pairwise_distances(rows, mapper, first=first)
    key, identities = f"distances {first is None} {key}", _identities(digests, first)
    entry = cache.get(key)
    earlier = {identity.tobytes(): at for at, identity in enumerate(entry.get("images", []))}
    places = np.array([earlier.get(identity.tobytes(), -1) for identity in identities])
    new = np.flatnonzero(places < 0)
    if len(new) > MOST_NEW_SHARE * len(rows):
        distances = kernel.pairwise_distances(rows, mapper, first=first)
    else:
        distances = entry["distances"].take(places, axis=0).take(places, axis=1)
        if len(new) == 0:
            return distances
        values = kernel.pairwise_rows(rows, new)
        distances[new], distances[:, new] = values, values.T
        distances[new, new] = 0
        if first is not None:
            distances[first:, first:] = 0
    cache.put(key, {"images": identities, "distances": distances})
    return distances


def _identities(digests: Sequence[bytes], first: int | None) -> NDArray[np.uint8]:
    """What a row is known by: its pixels, its side of ``first``, and which of several equal images it is."""
    seen, identities = Counter[bytes](), []
    for at, digest in enumerate(digests):
        sided = digest + bytes([first is not None and at >= first])
        seen[sided] += 1
        identities.append(hashlib.sha256(sided + str(seen[sided]).encode()).digest())
    return np.frombuffer(b"".join(identities), np.uint8).reshape(len(digests), -1)
