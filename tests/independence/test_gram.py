"""The "gram" estimator against its dense formulas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

import causallearn_kernels as ck
from causallearn_kernels.data.table import as_table
from causallearn_kernels.independence.gram.estimator import TOLERANCE, factorise
from causallearn_kernels.independence.gram.measure import Measure

PROFILES = {
    "gaussian": lambda d: np.exp(-(d**2) / 2),
    "laplacian": lambda d: np.exp(-d),
    "matern": lambda d: (1 + 3**0.5 * d) * np.exp(-(3**0.5) * d),
}


def gram(columns, kernel="gaussian", width=1.0):
    columns = np.reshape(columns, (len(columns), -1))
    discrete = np.array([len(set(column)) <= 16 for column in columns.T])
    matrix = (columns[:, None, discrete] == columns[None, :, discrete]).all(axis=2).astype(float)
    if not discrete.all():
        points = stats.zscore(columns[:, ~discrete])
        matrix *= PROFILES[kernel](cdist(points, points) / (width * np.sqrt(points.shape[1])))
    return matrix


def centred(matrix):
    centring = np.eye(len(matrix)) - 1 / len(matrix)
    return centring @ matrix @ centring


def dense_hsic(x, y, **options):
    return np.trace(centred(gram(x, **options)) @ centred(gram(y, **options))) / len(x) ** 2


def dense_measure(x, y, z, epsilon, **options):
    n, kz = len(x), gram(z, **options)
    gx, gy = centred(gram(x, **options) * kz), centred(gram(y, **options) * kz)
    r = n * epsilon * np.linalg.inv(centred(kz) + n * epsilon * np.eye(n))
    return np.trace(r @ gx @ r @ gy) / n**2 / np.mean(kz**2)


def variable(rng, kind, shared):
    values = shared[:, None] + rng.normal(size=(len(shared), 2))
    return {
        "one": values[:, 0],
        "two": values,
        "levels": values[:, 0].clip(-1, 1).round(),
        "mixed": np.c_[values[:, 0], values[:, 1] > 0],
    }[kind]


KINDS = st.sampled_from(["one", "two", "levels", "mixed"])


@given(
    KINDS, KINDS, KINDS, st.sampled_from(list(PROFILES)), st.floats(0.3, 3), st.floats(1e-4, 0.1), st.integers(0, 99)
)
def test_statistics_equal_the_dense_formulas(x_kind, y_kind, z_kind, kernel, width, epsilon, seed):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=150)
    x, y, z = (variable(rng, kind, shared) for kind in (x_kind, y_kind, z_kind))
    shape = {"kernel": kernel, "width": width}
    options = {"estimator": "gram", "permutations": 1, **shape}
    assert ck.hsic(x, y, **options).statistic == pytest.approx(dense_hsic(x, y, **shape), rel=1e-6)
    found = ck.hscic(x, y, z, regularisation=epsilon, **options).statistic
    assert found == pytest.approx(dense_measure(x, y, z, epsilon, **shape), rel=1e-5)


def test_the_measure_is_hsic_when_z_is_unrelated():
    """Every pair meets every level of Z once, so (X, Y) is independent of Z in the sample itself."""
    x, noise = np.random.default_rng(0).normal(size=(2, 60))
    x, y, z = np.tile(x, 20), np.tile(x**2 + noise, 20), np.repeat(np.linspace(0, 1, 20), 60)
    options = {"estimator": "gram", "permutations": 1}
    conditional = ck.hscic(x, y, z, regularisation=1e-9, **options).statistic
    assert conditional == pytest.approx(ck.hsic(x, y, **options).statistic, rel=1e-3)


def test_the_low_rank_measure_is_close_to_the_dense_one():
    z, a, b = np.random.default_rng(1).normal(size=(3, 300))
    x, y = z + a, np.tanh(z) + a / 2 + b
    measure = Measure(as_table(np.c_[x, y, z]))
    assert measure(0, 1) == pytest.approx(dense_hsic(x, y), rel=0.01)
    assert measure(0, 1, 2) == pytest.approx(dense_measure(x, y, z, 1e-3 * 300**-0.25), rel=0.03)


@pytest.mark.parametrize("kernel", PROFILES)
def test_factors_meet_their_tolerance(kernel):
    matrix = gram(np.random.default_rng(2).standard_t(3, size=(400, 2)), kernel)
    factor = factorise(np.ones(400), lambda rows: matrix[rows])
    assert np.abs(factor.T @ factor - matrix).max() <= 2 * TOLERANCE


def test_moments_agree_with_permutations():
    x, noise = np.random.default_rng(3).normal(size=(2, 300))
    moments, permuted = (
        ck.hsic(x, 0.03 * x + noise, estimator="gram", null=null, permutations=4999).pvalue
        for null in ("moments", "permutation")
    )
    assert 0.001 < permuted < 0.5
    assert moments == pytest.approx(permuted, rel=0.25)
