"""An anomaly model's two class scores, which come from its finder's peak and from no kernel."""

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.features.inspector import MapScale
from featcomb_app.learning.targets.classes import ClassCalibration

ANOMALY_CLASSES = ["anomaly", "good"]
#: There are seldom bad images to calibrate on, so this is a convention: even odds at the bar.
ANOMALY_CALIBRATION = ClassCalibration(3.0, [0.0, 0.0])


def peak_scores(evidence: NDArray, scale: MapScale) -> Floats:
    standard = scale.standard(evidence)
    return np.column_stack([standard, -standard]).astype(np.float32)
