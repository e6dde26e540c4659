"""The kernel test at its edges.

python benchmarks/kernel_limits.py rows            time and memory of one test, up to a million rows
python benchmarks/kernel_limits.py tails           false rejections at small significance levels
python benchmarks/kernel_limits.py permutations    false rejections of the permutation null, given continuous Z
"""

import argparse

import numpy as np
from stopwatch import measure

import causallearn_kernels as ck


def confounded(rows, width, seed):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(rows, width))
    x, y = z.sum(axis=1) / np.sqrt(max(width, 1)) + rng.normal(size=(2, rows))
    return x, y, z


def rows(sizes):
    ck.hscic(*confounded(100, 3, 0))
    for size in sizes:
        data = confounded(size, 3, 0)
        reading = measure(lambda data=data: ck.hscic(*data), 600)
        print(f"{size:,} rows, 3 conditioning columns: {reading.seconds:.2f} s, {reading.megabytes:.0f} MB")


def tails(draws):
    for width in (0, 1, 3):
        pvalues = np.array([ck.hscic(*confounded(500, width, seed)).pvalue for seed in range(draws)])
        rates = ", ".join(f"{np.mean(pvalues <= alpha):.4f} at {alpha}" for alpha in (0.05, 0.01, 0.001))
        print(f"{width} conditioning columns: {rates}", flush=True)


def permutations(draws):
    for estimator, width in ((e, w) for e in ("residual", "gram") for w in (1, 3)):
        options = {"estimator": estimator, "null": "permutation", "permutations": 99}
        pvalues = np.array(
            [ck.hscic(*confounded(300, width, seed), rng=seed, **options).pvalue for seed in range(draws)]
        )
        print(f"{estimator}, {width} conditioning columns: {np.mean(pvalues <= 0.05):.3f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", default="rows", choices=["rows", "tails", "permutations"])
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    if args.quick:
        tails(2)
        permutations(1)
    elif args.part == "rows":
        rows([10_000, 100_000, 1_000_000])
    elif args.part == "tails":
        tails(10_000)
    else:
        permutations(400)


if __name__ == "__main__":
    main()
