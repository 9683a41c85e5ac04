import numpy as np
import pytest
from scipy.spatial.distance import cdist

from featcomb_app.learning.baselines.problem import Problem


@pytest.fixture
def problem():
    """Three classes seen through noise, a weak feature and a strong one. Test labels run 0, 1, 2, 0..."""
    generator = np.random.default_rng(0)
    labels = np.arange(120) % 3
    kernels = []
    for strength in (0, 1.5, 4):
        points = generator.normal(size=(120, 10)) + strength * np.eye(10)[labels]
        distances = cdist(points, points[:60], "sqeuclidean")
        kernels.append(np.exp(-distances / distances.mean()))
    stack = np.array(kernels, dtype=np.float32)
    return Problem(stack[:, :60].copy(), stack[:, 60:].copy(), labels[:60], 3, np.arange(60) % 4, seed=0)
