"""HSIC against the power-divergence test, as the dimension of X and Y grows.

Two independent non-Gaussian sources are rotated by an angle, which makes them dependent but leaves them uncorrelated.
Each then gets further Gaussian coordinates, and is turned at random within its own space. At angle 0, X and Y are
independent. The table gives the share of runs that reject at 0.05.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

import causallearn_kernels as ck

# Each has mean 0 and variance 1.
SOURCES = (
    lambda rng, rows: rng.uniform(-np.sqrt(3), np.sqrt(3), rows),
    lambda rng, rows: rng.laplace(0, np.sqrt(0.5), rows),
    lambda rng, rows: rng.exponential(1, rows) - 1,
    lambda rng, rows: rng.normal(rng.choice([-0.9, 0.9], rows), np.sqrt(0.19)),
)


def rotated_sources(rows, dimension, degrees, rng):
    first, second = (SOURCES[k](rng, rows) for k in rng.integers(len(SOURCES), size=2))
    mixed = (first + 1j * second) * np.exp(1j * np.radians(degrees))
    for part in (mixed.real, mixed.imag):
        turn = np.linalg.qr(rng.standard_normal((dimension, dimension)))[0]
        yield np.column_stack([part, rng.standard_normal((rows, dimension - 1))]) @ turn


def power_divergence(x, y, parts):
    """The p-value of the mean square contingency of the cells of X and of Y, with each axis cut into equal parts."""
    codes = ((stats.rankdata(sample, "ordinal", axis=0) - 1) * parts // len(sample) for sample in (x, y))
    cells = (code @ parts ** np.arange(code.shape[1]) for code in codes)
    return stats.chi2_contingency(stats.contingency.crosstab(*cells).count, correction=False).pvalue


TESTS = {
    "HSIC": lambda x, y: ck.hsic(x, y).pvalue,
    "HSIC, gram": lambda x, y: ck.hsic(x, y, estimator="gram", null="permutation", permutations=99).pvalue,
    "3 parts": lambda x, y: power_divergence(x, y, 3),
    "4 parts": lambda x, y: power_divergence(x, y, 4),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--dimensions", type=int, nargs="+", default=[1, 2, 4])
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    if args.quick:
        args.rows, args.runs = 100, 1

    rng, rates = np.random.default_rng(0), {}
    for dimension, degrees in product(args.dimensions, (0, 22.5, 45)):
        samples = [tuple(rotated_sources(args.rows, dimension, degrees, rng)) for _ in range(args.runs)]
        rates[dimension, degrees] = {name: np.mean([test(*s) <= 0.05 for s in samples]) for name, test in TESTS.items()}
    print(pd.DataFrame(rates).T.rename_axis(["dimension", "angle"]).round(2).to_string())


if __name__ == "__main__":
    main()
