"""causal-learn's PC with each test, on the same simulated networks and one thread: its time and its accuracy.

    python benchmarks/pc_speed.py hscic rcot rcit --rows 500 2000

"ratio" is a test's time divided by that of the first one named.
"""

import argparse
import warnings
from functools import partial

import peers
from causallearn.search.ConstraintBased.PC import pc

import causallearn_kernels as ck

EDGES_PER_NODE = 1.3


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tests", nargs="*", default=["hscic", "rcit"], help=", ".join(peers.TESTS))
    parser.add_argument("--kind", default="nonlinear", help="a kind of numeric data for ck.simulate")
    parser.add_argument("--rows", type=int, nargs="+", default=[2000])
    parser.add_argument("--nodes", type=int, default=10)
    parser.add_argument("--alpha", type=float, default=0.05)
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    if args.quick:
        args.rows, args.nodes, args.draws = [200], 4, 1

    methods = {test: partial(pc, alpha=args.alpha, indep_test=test) for test in args.tests}
    network = partial(ck.simulate, args.kind, nodes=args.nodes, edges=round(EDGES_PER_NODE * args.nodes))
    with peers.on_equal_terms(args.tests), warnings.catch_warnings(action="ignore"):
        ck.compare(methods, {"warm-up": ck.simulate(nodes=3, rows=100)})
        for rows in args.rows:
            problems = {draw: network(rows=rows, rng=[args.seed, draw]) for draw in range(args.draws)}
            table = ck.summarise(ck.compare(methods, problems), ["adjacency_f1", "arrowhead_f1", "seconds"])
            table["ratio"] = table.seconds / table.seconds.iloc[0]
            print(f"\n{args.nodes} variables, {rows} rows\n{table.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
