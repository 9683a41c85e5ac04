"""Work in blocks, which bounds memory and gives threads something to share."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

#: Like the built-in ``map``, perhaps in parallel. Results never depend on which is used.
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def blocks(length: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, length)) for start in range(0, length, size))
