import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from extractors.encoding.fisher import fisher_vector
from extractors.encoding.mixture import fit_mixture, moments, with_powers
from extractors.encoding.nearest import nearest_words
from extractors.encoding.words import k_means

CENTRES = np.array([[0, 0, 0], [3, 0, 1], [0, 4, -1]], np.float32)


def cloud(count, seed, centres=CENTRES):
    random = np.random.default_rng(seed)
    return (centres[random.integers(0, 3, count)] + random.normal(0, 0.6, (count, 3))).astype(np.float32)


def vector_of(points, mixture, improved):
    sums = moments(with_powers(points), mixture, np.zeros(len(points), np.int32), 1)
    return fisher_vector(sums, mixture, improved=improved).reshape(3, 2, 3)


MIXTURE = {
    "log_weights": np.log(np.float32([0.2, 0.3, 0.5])),
    "means": CENTRES,
    "log_variances": np.full((3, 3), -0.7, np.float32),
}


def test_the_plain_vector_is_the_scaled_gradient_of_the_log_likelihood():
    points, parameters = (
        cloud(200, 1, CENTRES + 0.3),
        np.stack([CENTRES, np.exp(MIXTURE["log_variances"] / 2)], axis=1),
    )

    def likelihood(changed):
        densities = norm.logpdf(points[:, None], changed[:, 0], changed[:, 1]).sum(axis=2)
        return logsumexp(densities + MIXTURE["log_weights"], axis=1).sum()

    nudges = 1e-4 * np.eye(18).reshape(18, 3, 2, 3)
    gradient = np.reshape(
        [(likelihood(parameters + nudge) - likelihood(parameters - nudge)) / 2e-4 for nudge in nudges],
        (3, 2, 3),
    )
    expected = (
        gradient * parameters[:, 1:] / np.sqrt(np.exp(MIXTURE["log_weights"])[:, None, None] * [[1], [2]])
    )
    assert np.linalg.norm(vector_of(points, MIXTURE, improved=False) - expected) < 0.05 * np.linalg.norm(
        expected
    )


def test_the_improved_vector_takes_signed_roots_and_damps_each_component():
    plain = vector_of(cloud(50, 2), MIXTURE, improved=False)
    expected = (
        np.sign(plain) * np.sqrt(np.abs(plain)) / (1 + np.abs(plain).sum(axis=(1, 2), keepdims=True)) ** 0.25
    )
    np.testing.assert_allclose(vector_of(cloud(50, 2), MIXTURE, improved=True), expected, atol=1e-5)


def test_a_mixture_fits_about_as_well_as_scikit_learns():
    points = cloud(3000, 0)
    mixture = fit_mixture(points, 12, np.random.default_rng(0))
    densities = norm.logpdf(points[:, None], mixture["means"], np.exp(mixture["log_variances"] / 2)).sum(
        axis=2
    )
    theirs = GaussianMixture(12, covariance_type="diag", random_state=0).fit(points).score(points)
    assert logsumexp(densities + mixture["log_weights"], axis=1).mean() > theirs - 0.03


def test_k_means_is_about_as_tight_as_scikit_learns():
    points = cloud(2000, 3)
    ours = (nearest_words(points, k_means(points, 40, np.random.default_rng(0)), 1)[1] ** 2).sum()
    assert ours < 1.1 * KMeans(40, n_init=1, random_state=0).fit(points).inertia_
