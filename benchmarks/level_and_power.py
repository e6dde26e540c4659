"""How often each test rejects a true null, and how often it finds a weak dependence.

    python benchmarks/level_and_power.py hscic rcot rcit kci --rows 500 --widths 1 3 --draws 200
    python benchmarks/level_and_power.py hsic hyppo --widths 0 --alphas 0.05 0.01 0.001 --draws 2000

Power is adjusted for size: the threshold is the one at which the test rejects alpha of the matching null draws.
A test that fails, or returns NaN, has given the wrong answer.
"""

import argparse
import warnings
from itertools import product

import numpy as np
import pandas as pd
import peers
from causallearn.utils.cit import CIT

from causallearn_kernels.study.triples import ALTERNATIVES, SCENARIOS, triple


def pvalue(test, data):
    try:
        return CIT(data, test)(0, 1, list(range(2, data.shape[1])))
    except (ValueError, np.linalg.LinAlgError):
        return np.nan


def measure(test, rows, width, args):
    """Records of the test's rate of rejection in each scenario, at each alpha."""

    def pvalues(scenario, link=None, strength=0.0):
        shape = {"rows": rows, "width": width, "link": link, "strength": strength}
        seeds = ([args.seed, list(SCENARIOS).index(scenario), draw, bool(link)] for draw in range(args.draws))
        found = [pvalue(test, triple(scenario, **shape, rng=seed)) for seed in seeds]
        return np.nan_to_num(found, nan=1.0 if link else 0.0)

    for scenario in args.scenarios:
        null = pvalues(scenario)
        for alpha in args.alphas:
            yield "False rejections", alpha, rows, width, scenario, test, np.mean(null <= alpha)
        for _, link, strength in (case for case in ALTERNATIVES if case[0] == scenario and args.power):
            alternative = pvalues(scenario, link, strength)
            for alpha in args.alphas:
                power = np.mean(alternative < np.quantile(null, alpha))
                yield "Size-adjusted power", alpha, rows, width, f"{scenario}, {link}", test, power


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tests", nargs="*", default=["hscic"], help=", ".join(peers.TESTS))
    parser.add_argument("--rows", type=int, nargs="+", default=[500])
    parser.add_argument("--widths", type=int, nargs="+", default=[1, 3], help="numbers of conditioning columns")
    parser.add_argument("--alphas", type=float, nargs="+", default=[0.05])
    parser.add_argument("--scenarios", nargs="+", default=list(SCENARIOS), choices=SCENARIOS, metavar="NAME")
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--no-power", dest="power", action="store_false", help="measure the level alone")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    if args.quick:
        args.rows, args.draws = [100], 2

    with peers.on_equal_terms(args.tests), warnings.catch_warnings(action="ignore"):
        records = [record for case in product(args.tests, args.rows, args.widths) for record in measure(*case, args)]
    rates = pd.DataFrame(records, columns=["title", "alpha", "rows", "width", "scenario", "test", "rate"])
    for (title, alpha, rows), part in rates.groupby(["title", "alpha", "rows"]):
        table = part.pivot(index=["scenario", "width"], columns="test", values="rate")[args.tests]
        overall = table.agg(["mean", "max" if title == "False rejections" else "min"])
        print(f"\n{title} at alpha {alpha}, {rows} rows, {args.draws} draws")
        print(table.round(4).to_string(), overall.round(4).to_string(), sep="\n")


if __name__ == "__main__":
    main()
