"""The time of `ck.kcl`, `ck.pc` and `ck.fci` with default options on one thread, and what ranking their sets costs.

    python benchmarks/constraint_speed.py dense --data DIR    seconds, and the units of ocd_speed.py
    python benchmarks/constraint_speed.py sparse              beside causal-learn's PC with RCoT
    python benchmarks/constraint_speed.py ranking             accuracy beside the full enumeration of sets

DIR holds tiered/wine.csv, sachs/, light_tunnel/ and bfi/. Without it, only the simulated table is timed.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import pandas as pd
import peers
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT
from ocd_speed import unit_seconds
from stopwatch import measure
from threadpoolctl import threadpool_limits

import causallearn_kernels as ck

SEARCHES = {name: partial(getattr(ck, name), show_progress=False) for name in ("kcl", "pc", "fci")}
DENSE = {
    "wine": ["tiered/wine.csv"],
    "Sachs, pooled": ["sachs/pooled.csv"],
    "light tunnel": ["light_tunnel/data.csv"],
    "bfi": ["bfi/data.csv", "bfi/covariates.csv"],
    "abalone": ["tiered/abalone.csv"],
}
KINDS = ("linear", "nonlinear", "post-nonlinear", "noisy-or", "likert")
LIMIT_SECONDS = 120


class Unranked(peers.Borrowed):
    """The default test in a wrapper, so that the searches enumerate its sets as they do any other test's."""

    def __init__(self, data):
        super().__init__(data, CIT(data, "hscic"))


def seconds(call):
    reading = measure(call, LIMIT_SECONDS)
    return reading.seconds if reading else float("inf")


def dense(folder, quick):
    unit = unit_seconds(folder)
    print(f"One unit is {unit:.4f} s.\n{'':32}" + "".join(f"{name + ', s':>9}{'units':>7}" for name in SEARCHES))

    tables = {name: pd.concat([pd.read_csv(folder / f) for f in DENSE[name]], axis=1) for name in DENSE if folder}
    nodes, rows = (4, 100) if quick else (100, 5000)
    tables["simulated"] = ck.simulate("nonlinear", nodes=nodes, edges=3 * nodes // 2, rows=rows, rng=1)[0]
    for name, table in tables.items():
        times = [seconds(partial(search, table)) for search in SEARCHES.values()]
        label = f"{name}, {table.shape[1]} x {len(table):,}"
        print(f"{label:32}" + "".join(f"{time:9.2f}{time / unit:7.0f}" for time in times), flush=True)


def sparse(draws):
    searches = {"PC with RCoT": partial(pc, indep_test="rcot", show_progress=False), **SEARCHES}
    for rows in (200, 2000, 20_000):
        arrays = [
            ck.simulate("nonlinear", nodes=10, edges=13, rows=rows, rng=[7, k])[0].to_numpy() for k in range(draws)
        ]
        with peers.on_equal_terms(["rcot"]):
            times = pd.Series({name: seconds(partial(apply, f, arrays)) / draws for name, f in searches.items()})
        table = pd.DataFrame({"seconds": times, "times as fast": times.iloc[0] / times})
        print(f"10 x {rows:,}\n{table.round(3)}", flush=True)


def apply(search, arrays):
    return list(map(search, arrays))


def ranking(draws, nodes, rows):
    methods = {"ranked": SEARCHES["pc"], "enumerated": partial(SEARCHES["pc"], indep_test=Unranked)}
    network = partial(ck.simulate, nodes=nodes, edges=2 * nodes, rows=rows)
    problems = {f"{kind} {k}": network(kind, rng=[8, k]) for kind in KINDS for k in range(draws)}
    print(ck.summarise(ck.compare(methods, problems), ["adjacency_f1", "arrowhead_f1", "seconds"]).round(3).to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", default="dense", choices=["dense", "sparse", "ranking"])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for search in SEARCHES.values():
            search(ck.simulate(nodes=4, rows=200)[0])  # Leaves the imports out of the timings.
        if args.quick:
            dense(None, quick=True)
            ranking(1, 5, 100)
        elif args.part == "dense":
            dense(args.data, quick=False)
        elif args.part == "sparse":
            sparse(args.draws)
        else:
            ranking(args.draws, 10, 1000)


if __name__ == "__main__":
    main()
