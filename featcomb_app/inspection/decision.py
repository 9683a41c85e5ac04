"""The rule that passes or rejects a part, and its held-out figures. Both kinds of inspection use it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.inspection.fusion import ScoreFusion
from featcomb_app.inspection.thresholds import RateLimit, ScoredImages, odds_against_good
from featcomb_app.learning.decision import DecisionRule
from featcomb_app.learning.targets.metrics import Tradeoff
from featcomb_app.learning.targets.target import Answer


@dataclass(frozen=True)
class Inspection:
    """How well the rule tells held-out good and bad images apart. The training summary holds this."""

    #: The good class, as the data named it.
    good: str
    #: The rule's threshold.
    bar: float | None = None
    max_missed: float | None = None
    max_rejected: float | None = None
    #: Whether there were enough images to promise the rate that was asked for.
    is_promised: bool = True
    auroc: float | None = None
    operating_point: Tradeoff | None = None
    tradeoffs: list[Tradeoff] = field(default_factory=list)
    #: The rule's score fusion.
    joining: ScoreFusion | None = None
    #: For good images alone: the ensemble's members, and images that were given as good but look defective.
    experts: list[str] = field(default_factory=list)
    suspects: list[str] = field(default_factory=list)


class InspectionRule(DecisionRule, frozen=True, tag="inspection"):
    """A part's score is the log odds against the good class."""

    good: int
    #: A part that scores above this gets the likeliest other class. None leaves it to the likeliest of all.
    threshold: float | None = None
    fusion: ScoreFusion | None = None

    columns: ClassVar[tuple[str, ...]] = ("score",)

    @classmethod
    def fit(
        cls,
        outputs: NDArray,
        peaks: NDArray | None,
        labels: Indices,
        groups: Indices,
        good: int,
        limit: RateLimit,
    ) -> "InspectionRule":
        """From held-out outputs and, if the model will have a heatmap of every image, held-out peaks."""
        is_bad, fusion = labels != good, None
        if peaks is not None and 0 < is_bad.sum() < len(is_bad):
            fusion = ScoreFusion.fit(outputs, peaks, is_bad, good)
            outputs = fusion(outputs, peaks, good)
        scored = ScoredImages(odds_against_good(outputs, good), is_bad, groups)
        return cls(good, limit.threshold(scored), fusion)

    def fuse(self, outputs: NDArray, peaks: NDArray) -> NDArray:
        return self.fusion(outputs, peaks, self.good) if self.fusion else outputs

    def decide(self, outputs: NDArray) -> Indices:
        if self.threshold is None:
            return outputs.argmax(axis=-1)
        others = np.where(np.arange(outputs.shape[-1]) == self.good, -1, outputs).argmax(axis=-1)
        return np.where(odds_against_good(outputs, self.good) > self.threshold, others, self.good)

    def revise(self, answer: Answer, outputs: NDArray, names: Sequence[str]) -> Answer:
        label, score = int(self.decide(outputs)), float(odds_against_good(outputs, self.good))
        return replace(answer, label=names[label], confidence=float(outputs[label]), score=score)

    def fits(self, class_count: int, has_peaks: bool) -> bool:
        return 0 <= self.good < class_count and (has_peaks or self.fusion is None)

    def measure(
        self, outputs: NDArray, is_bad: NDArray, groups: Indices, name: str, limit: RateLimit
    ) -> Inspection:
        """From fused held-out outputs. ``name`` is that of the good class."""
        scored = ScoredImages(odds_against_good(outputs, self.good), is_bad, groups)
        return Inspection(
            name,
            self.threshold,
            limit.max_missed,
            limit.max_rejected,
            limit.is_promised(scored),
            scored.auroc(),
            scored.at(self.threshold or 0.0, self.decide(outputs) != self.good),
            scored.tradeoffs(),
            self.fusion,
        )
