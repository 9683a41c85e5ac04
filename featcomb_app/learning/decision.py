"""The decision rule: the last step of a model, from calibrated outputs to an answer."""

from collections.abc import Sequence
from typing import ClassVar

import msgspec
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.learning.targets.target import Answer


class DecisionRule(msgspec.Struct, frozen=True, tag_field="kind", tag="plain"):
    """The plain rule gives the calibration's own answer, such as the likeliest class."""

    #: The columns that a label file gains.
    columns: ClassVar[tuple[str, ...]] = ()

    def fuse(self, outputs: NDArray, peaks: NDArray) -> NDArray:
        """The outputs to decide by, given the head's and the standard scores of the heatmaps' peaks."""
        return outputs

    def decide(self, outputs: NDArray) -> Indices:
        return outputs.argmax(axis=-1)

    def revise(self, answer: Answer, outputs: NDArray, names: Sequence[str]) -> Answer:
        return answer

    def fits(self, class_count: int, has_peaks: bool) -> bool:
        """Whether, as read from a file, it suits such a model."""
        return True
