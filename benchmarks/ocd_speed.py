"""The time of OCD's searches on one thread, in seconds and in units of one statsmodels fit.

    python benchmarks/ocd_speed.py --data DIR [words that choose cases]

The unit is statsmodels' OrderedModel probit fit (BFGS) of akt on the dummies of erk and pka at tertiles, timed in the
same run. DIR holds sachs/data.csv and bfi/data.csv; without it, simulated tables of the same shapes stand in.
"""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd
from statsmodels.miscmodels.ordinal_model import OrderedModel
from stopwatch import measure
from threadpoolctl import threadpool_limits

import causallearn_kernels as ck

SACHS_COLUMNS = ["raf", "mek", "plc", "pip2", "pip3", "erk", "akt", "pka", "pkc", "p38", "jnk"]
EDGES_PER_NODE = 1.2
LIMIT_SECONDS = 80


def network(kind, nodes, rows, seed):
    return ck.simulate(kind, nodes=nodes, edges=round(EDGES_PER_NODE * nodes), rows=rows, rng=seed)[0]


def read_sachs(folder):
    if folder:
        return pd.read_csv(folder / "sachs/data.csv")
    return network("linear", 11, 853, 0).set_axis(SACHS_COLUMNS, axis="columns")


def unit_seconds(folder):
    tertiles = read_sachs(folder).apply(pd.qcut, q=3)
    dummies = pd.get_dummies(tertiles[["erk", "pka"]], drop_first=True, dtype=float)
    return measure(
        lambda: OrderedModel(tertiles.akt, dummies, distr="probit").fit(method="bfgs", disp=False), 9
    ).seconds


def cases(sachs, bfi, seed):
    """Each case's name, a function that makes its table, and its options."""
    for search in ("greedy", "exhaustive", "order", "ges"):
        yield f"Sachs, {search}", sachs.copy, {"search": search}
    for search in ("greedy", "order"):
        yield f"bfi, {search}", bfi.copy, {"search": search}
    for kind in ("ordinal", "likert"):
        table = partial(network, kind, seed=seed)
        yield f"20 x 500 {kind}, exhaustive", partial(table, 20, 500), {"search": "exhaustive", "max_parents": 3}
        yield f"100 x 500 {kind}, greedy", partial(table, 100, 500), {"search": "greedy"}
        for nodes, rows in [(100, 500), (100, 5000), (10, 1_000_000)]:
            yield f"{nodes} x {rows:,} {kind}, order", partial(table, nodes, rows), {}
    for link in ("probit", "logit", "cloglog", "loglog", "cauchit"):
        yield f"30 x 2,000 likert, {link}", partial(network, "likert", 30, 2000, seed), {"link": link}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", help="run only the cases whose names hold one of these")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1, help="0 leaves the threads as they are")
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    sachs = read_sachs(args.data)
    bfi = pd.read_csv(args.data / "bfi/data.csv").dropna() if args.data else network("likert", 25, 2436, args.seed)
    sachs = sachs.apply(pd.qcut, q=3)
    with threadpool_limits(args.threads or None):
        ck.ocd(sachs, search="greedy")
        unit = unit_seconds(args.data)
        print(f"One unit is {unit:.4f} s.\n{'case':38}{'seconds':>9}{'units':>9}{'MB':>7}")
        for name, table, options in cases(sachs, bfi, args.seed):
            if any(word in name for word in (["Sachs, greedy"] if args.quick else args.words or [""])):
                seconds, megabytes = measure(partial(ck.ocd, table(), **options), LIMIT_SECONDS)
                print(f"{name:38}{seconds:9.3f}{seconds / unit:9.2f}{megabytes:7.0f}", flush=True)


if __name__ == "__main__":
    main()
