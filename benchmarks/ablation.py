"""What each mechanism of the default test is worth: it is switched off, and level, power and time are measured.

    python benchmarks/ablation.py
    python benchmarks/ablation.py cycles steps --draws 400

Level, power and time come from a common panel with three conditioning columns. The last column has the rejections on
the kind of table that the mechanism is for, with it and without it. All tests run as they do inside a search.
"""

import argparse
import time
import warnings
from dataclasses import replace
from math import inf

import numpy as np
import ordinary_tables as tables

from causallearn_kernels.basis.tuning import TUNING
from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.study.triples import ALTERNATIVES, SCENARIOS, triple

# Each mechanism, the tuning without it, and the kind of table that it is for, with a scale for its rows.
MECHANISMS = {
    "products": ({"max_products": 0}, tables.moderated_mean, 1),
    "tiers": ({"tier_margin": -1e6}, tables.partial_correlation, 1),
    "groups": ({"groups": False}, tables.clinic_response, 1),
    "single index": ({"single_index": False}, tables.risk_score, 1),
    "cycles": ({"cycles": False}, tables.two_cycles, 0.1),
    "steps": ({"steps": False}, tables.asked_above_an_age, 1),
    "splines": ({"splines": False}, tables.drift, 1),
    "refining on demand": ({"refine_below": inf}, None, 1),
    "neighbour check": ({"neighbour_share": inf}, tables.weekends, 1),
    "centring": ({"centring": False}, None, 1),
    "raw scale": ({"raw_advantage": 0.0}, tables.income_and_savings, 1),
    "heavy atom": ({"heavy_atom": 1.0}, tables.spending, 10),
    "direct features": ({"direct_share": 0.0}, tables.curved_dose, 1),
    "modifiers": ({"modifier_shares": (0.0, 0.0)}, tables.reversing_slope, 1),
    "table sums": ({"table_share": 0.0}, tables.table_by_stratum, 1),
    "codes as labels": ({"code_share": 0.0}, tables.many_codes, 1),
    "fitted spread": ({"spread": False}, tables.rare_by_age, 1),
    "skewness": ({"skewness": False}, tables.rare_pair, 1),
    "sandwich": ({"sandwich": False}, tables.close_ratings, 1),
}


def rejections(samples, tuning):
    """The share of the samples that the test rejects at 0.05."""
    return np.mean([tables.in_a_search(*sample, tuning) <= 0.05 for sample in samples])


def panel(cases, draws, seed):
    def sample(case, scenario, link, strength, draw):
        data = triple(scenario, width=3, link=link, strength=strength, rng=[seed, case, draw])
        return data[:, 0], data[:, 1], data[:, 2:]

    return [[sample(k, *case, draw) for draw in range(draws)] for k, case in enumerate(cases)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(MECHANISMS), help=", ".join(MECHANISMS))
    parser.add_argument("--draws", type=int, default=50, help="for each case of the panel; the last column has 4 times")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    draws, own_draws = (1, 1) if args.quick else (args.draws, 4 * args.draws)
    nulls = panel([(scenario, None, 0.0) for scenario in SCENARIOS], draws, args.seed)
    effects = panel(ALTERNATIVES, draws, args.seed)

    print(f"{'Without':20}{'level':>7}{'worst':>7}{'power':>7}{'ms':>6}   its own kind of table")
    for name in ["nothing", *args.names]:
        changes, kind, scale = ({}, None, 1) if name == "nothing" else MECHANISMS[name]
        tuning, start = replace(TUNING, **changes), time.process_time()
        level, power = ([rejections(samples, tuning) for samples in cases] for cases in (nulls, effects))
        milliseconds = 1000 * (time.process_time() - start) / (draws * len(level + power))
        line = f"{name:20}{np.mean(level):7.3f}{max(level):7.2f}{np.mean(power):7.3f}{milliseconds:6.1f}"
        if kind:
            on, off = (rejections(tables.samples(kind, own_draws, scale, args.seed), own) for own in (TUNING, tuning))
            line += f"   {kind.__name__} ({'null' if kind in tables.NULLS else 'effect'}): {on:.2f} -> {off:.2f}"
        print(line, flush=True)


if __name__ == "__main__":
    with one_blas_thread(), warnings.catch_warnings(action="ignore"):
        main()
