"""Which localiser to fit, if any, and the scale on which its scores are read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from featcomb_app.errors import FeatcombError
from featcomb_app.features.provider import FeatureProvider
from featcomb_app.features.samples import Sample
from featcomb_app.images.decode import decode_to_shape
from featcomb_app.inspection.ensemble import Peak
from featcomb_app.inspection.good_only import fit_good_only
from featcomb_app.inspection.localiser import Localiser, ScoreScale
from featcomb_app.inspection.subject import find_subject
from featcomb_app.inspection.supervised import fit_supervised, is_worth_learning
from featcomb_app.inspection.thresholds import RateLimit, ScoredImages
from featcomb_app.inspection.training_images import EnsembleFit, InspectionImages

#: The share of good images that have a place which stands out.
STANDING_OUT = 0.05
#: The out-of-fold AUROC from which crops at the peaks are worth trying, and regions worth giving unasked.
PROMISING, RELIABLE = 0.6, 0.95
#: For anomaly detection: the good images that it needs, and the share that is rejected by default.
FEWEST_GOOD, USUALLY_REJECTED = 10, 0.02


@dataclass(frozen=True)
class LocaliserFit:
    fit: EnsembleFit
    scale: ScoreScale
    #: Whether features of the crop at its peak join the candidates.
    gives_crops: bool = True

    @property
    def localiser(self) -> Localiser:
        return Localiser(self.fit.ensemble, self.scale)

    @property
    def held_out_peaks(self) -> NDArray[np.float64]:
        return self.scale.standard(self.fit.scores)

    def locate(self, samples: Sequence[Sample], image_of: Indices, provider: FeatureProvider) -> list[Peak]:
        """Each sample's peak, out of fold: an ensemble that saw the image would give an optimistic bias."""
        config, workers = provider.config, provider.workers

        def peak_of(row: int) -> Peak:
            sample, ensemble = samples[row], self.fit.out_of_fold[image_of[row]]
            if not sample.augmentation.kinds:
                return self.fit.peaks[image_of[row]]
            pixels, _ = decode_to_shape(sample.scan.source, ensemble.shape_for, view=config.view)
            peak = ensemble.locate(sample.augmentation.apply(pixels), config.patches).peak
            return peak._replace(across=1 - peak.across) if "mirroring" in sample.augmentation.kinds else peak

        peaks = workers.map(peak_of, range(len(samples)))
        return list(workers.progress(peaks, "Finding regions of interest", len(samples)))

    def with_regions(
        self, samples: Sequence[Sample], image_of: Indices, provider: FeatureProvider
    ) -> list[Sample]:
        regions = map(self.localiser.region_at, self.locate(samples, image_of, provider))
        return [replace(sample, region=region) for sample, region in zip(samples, regions, strict=True)]


def fit_for_classifier(images: InspectionImages, *, is_wanted: bool) -> LocaliserFit | None:
    """With good and bad images, a localiser of defects. Without, one of a small subject, if they have one."""
    sides = ~images.is_bad, images.is_bad
    if min(len(set(images.groups[side])) for side in sides) < 2:
        if (fit := find_subject(images)) is None:
            return None
        middle = max(float(np.median(fit.scores)) / 2, 1e-6)
        return LocaliserFit(fit, ScoreScale(middle, middle, always=False))
    if not (is_wanted or is_worth_learning(images)):
        return None
    fit = fit_supervised(images)
    scored = ScoredImages(fit.scores, images.is_bad, images.groups)
    auroc = scored.auroc() or 0.5
    good, bad = (float(np.median(fit.scores[side])) for side in sides)
    level = max(scored.threshold_for(rejected=STANDING_OUT), good + (bad - good) / 4)
    scale = ScoreScale(level, max(level - good, 1e-3), always=is_wanted or auroc >= RELIABLE)
    return LocaliserFit(fit, scale, gives_crops=auroc >= PROMISING)


def fit_for_anomalies(images: InspectionImages, limit: RateLimit) -> tuple[LocaliserFit, ScoredImages]:
    """The scale's level is the threshold. The second result is the scores that it was set on."""
    if (count := np.count_nonzero(~images.is_bad)) < FEWEST_GOOD:
        raise FeatcombError(
            f"--task anomaly needs at least {FEWEST_GOOD} good images, and there are {count}."
        )
    fit = fit_good_only(images)
    rows = np.setdiff1d(np.arange(len(fit.scores)), fit.suspects)
    scored = ScoredImages(fit.scores[rows], images.is_bad[rows], images.groups[rows])
    if (level := limit.threshold(scored)) is None:
        level = _default_threshold(scored)
    high, low = np.quantile(scored.scores[~scored.is_bad], [0.95, 0.25])
    return LocaliserFit(fit, ScoreScale(level, max(float(high - low), 1e-3), always=True)), scored


def _default_threshold(scored: ScoredImages) -> float:
    """Where a few bad images all lie far above it, it moves into the gap, and rejects fewer good ones."""
    threshold = scored.threshold_for(rejected=USUALLY_REJECTED)
    if np.count_nonzero(scored.is_bad) < 5:
        return threshold
    return threshold + max(0.0, scored.threshold_for(missed=USUALLY_REJECTED) - threshold) / 2
