"""Noisy-OR networks: KCL against PC and GES. Each graph is scored against the true DAG."""

import argparse
from functools import partial

from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.ScoreBased.GES import ges

import causallearn_kernels as ck

NETWORKS = {
    "two causes": {"graph": [("A", "C"), ("B", "C")]},
    "three causes": {"graph": [("A", "D"), ("B", "D"), ("C", "D")]},
    "two linked causes": {"graph": [("A", "B"), ("A", "C"), ("B", "C")]},
    "random, 7 nodes": {"nodes": 7, "edges": 8},
}
METHODS = {
    "KCL": ck.kcl,
    "KCL, literal": partial(ck.kcl, literal=True),
    "ck.pc": ck.pc,
    "PC, chi-square": partial(pc, indep_test="chisq"),
    "GES, BDeu": partial(ges, score_func="local_score_BDeu"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    networks, runs = (list(NETWORKS)[:1], 1) if args.quick else (NETWORKS, args.runs)

    for network in networks:
        problems = {run: ck.simulate("noisy-or", **NETWORKS[network], rows=args.rows, rng=run) for run in range(runs)}
        results = ck.compare(METHODS, problems).assign(exact=lambda table: (table.shd == 0).astype(float))
        summary = ck.summarise(results, ["exact", "shd", "adjacency_f1", "arrowhead_f1", "arrowhead_precision"])
        print(f"\n{network}\n{summary.round(2).to_string()}", flush=True)


if __name__ == "__main__":
    main()
