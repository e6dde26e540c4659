"""OCD on many pairs: the Tübingen cause-effect pairs, and the time for 6,701 pairs of zero-inflated counts.

The talk's single-cell RNA data is not public, so those pairs are simulated and only the time compares.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import causallearn_kernels as ck

RNA_PAIRS = 6701
CELLS = 2000


def tuebingen_pairs(folder):
    meta = pd.read_csv(folder / "meta.csv").query("in_ocd_99 == 1")
    tables = (pd.read_csv(folder / "pairs" / f"{pair}.csv") for pair in meta.pair)
    return [(data[cause], data[effect]) for data, cause, effect in zip(tables, meta.cause, meta.effect, strict=True)]


def count_pair(rng):
    """A regulator's counts and its target's, both overdispersed, with a random share of them lost as zeros."""

    def counts(mean):
        return rng.poisson(rng.gamma(2, mean / 2, CELLS)) * (rng.random(CELLS) > rng.uniform(0.2, 0.6))

    regulator = counts(rng.uniform(2, 20))
    return regulator, counts(rng.uniform(2, 20) * (1 + regulator) ** rng.uniform(-0.6, 0.6))


def judge(pairs, bins, rng):
    """Accuracy and time over (cause, effect) pairs, each handed over in a random order."""
    signs = rng.choice([1, -1], len(pairs))
    start = time.process_time()
    found = [ck.ocd_pair(*pair[::sign], bins=bins) for pair, sign in zip(pairs, signs, strict=True)]
    seconds = time.process_time() - start
    right = signs * [pair.evidence for pair in found] > 0
    firm = np.array([pair.direction != "---" for pair in found])
    accuracy = right[firm].mean() if firm.any() else np.nan
    return {"sign right": right.mean(), "share firm": firm.mean(), "firm right": accuracy, "CPU seconds": seconds}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder that holds tuebingen/meta.csv and tuebingen/pairs/")
    parser.add_argument("--pairs", type=int, default=RNA_PAIRS)
    parser.add_argument("--bins", type=int, help="for the simulated pairs, in place of the default")
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    rng = np.random.default_rng(0)

    runs = []
    if args.data:
        real = tuebingen_pairs(args.data / "tuebingen")
        runs += [("Tübingen", real, bins) for bins in (range(10, 21), None)]
    simulated = [count_pair(rng) for _ in range(10 if args.quick else args.pairs)]
    runs.append(("simulated counts", simulated, args.bins))
    results = {f"{name}, {len(pairs):,} pairs, bins={bins}": judge(pairs, bins, rng) for name, pairs, bins in runs}
    print(pd.DataFrame(results).T.round(3).to_string())


if __name__ == "__main__":
    main()
