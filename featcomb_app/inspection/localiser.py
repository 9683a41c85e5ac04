"""A defect localiser as a model uses it: an ensemble, with its scores on one scale of strength."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractors.crop_features import needs_localiser
from featcomb_app.features.regions import RegionOfInterest
from featcomb_app.inspection.ensemble import Ensemble, Peak


@dataclass(frozen=True)
class ScoreScale:
    #: The score from which a place stands out, and the usual distance of a good image's peak below it.
    level: float
    spread: float
    #: Whether every answer has its regions, also where no selected feature needs the heatmap.
    always: bool

    def standard(self, scores: NDArray) -> NDArray[np.float64]:
        """Zero at the level, and growing as a logarithm far from it."""
        return np.arcsinh((scores.astype(np.float64) - self.level) / self.spread)

    def strength(self, scores: NDArray | float) -> NDArray:
        """From 0 to 1, with a half at the level. It saturates slowly, so strong places keep their order."""
        standard = (np.asarray(scores) - self.level) / self.spread
        return 0.5 + 0.5 * standard / (1 + np.abs(standard))


@dataclass(frozen=True)
class Localiser:
    ensemble: Ensemble
    scale: ScoreScale

    def is_always_used(self, selected: list[str]) -> bool:
        return self.scale.always or any(map(needs_localiser, selected))

    def region_at(self, peak: Peak) -> RegionOfInterest:
        strength = float(self.scale.strength(peak.score))
        return RegionOfInterest(peak.shape, self.ensemble.settings.window, peak.down, peak.across, strength)
