import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from extractors.encoding.posteriors import CUT_OFF, add_moments


@given(st.integers(1, 100), st.integers(1, 70), st.sampled_from([0, 1, 30]))
@example(32, 9, 0)
@example(33, 1, 0)
def test_moments_match_the_plain_formula(components, rows, spread):
    random = np.random.default_rng(rows)
    powers, bins = random.random((rows, 7), np.float32), random.integers(3, size=rows, dtype=np.int32)
    log_densities = random.normal(-50, spread, (components, rows)).astype(np.float32)
    sums = np.zeros((3, components, 7), np.float32)
    add_moments(powers, log_densities, bins, sums)
    shares = np.expm1(np.maximum(log_densities.astype(float) - log_densities.max(axis=0) + CUT_OFF, 0))
    expected = np.einsum("kr,rb,rp->bkp", shares / shares.sum(axis=0), np.eye(3)[bins], powers)
    np.testing.assert_allclose(sums, expected, rtol=1e-5, atol=1e-6)
