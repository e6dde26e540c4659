"""Hidden common causes: how often KCL and FCI join B and C by `<->`.

With a hidden cause the truth is A -> B <- H -> C <- D, and `<->` is right. Without one it is A -> B -> C <- D, and
`<->` is a false alarm. The table gives the share of runs with each edge between B and C.
"""

import argparse
import contextlib
import io
from itertools import product

import pandas as pd
from causallearn.search.ConstraintBased.FCI import fci

import causallearn_kernels as ck
from causallearn_kernels.api.edge_sets import found_marks
from causallearn_kernels.graph.marks import ARROW, NONE, reorder

TRUTHS = {
    "hidden cause": {"graph": [("A", "B"), ("H", "B"), ("H", "C"), ("D", "C")], "hidden": ["H"]},
    "nothing hidden": {"graph": [("A", "B"), ("B", "C"), ("D", "C")]},
}
CLASSICAL_TESTS = {"noisy-or": "chisq", "nonlinear": "fisherz"}


def classical_fci(data, test):
    with contextlib.redirect_stdout(io.StringIO()):
        return fci(data.to_numpy(), test, show_progress=False)


def edge_between_b_and_c(found, columns):
    marks = reorder(found_marks(found, columns), [columns.index(name) for name in "ABCD"])
    return "none" if marks[1, 2] == NONE else "<->" if marks[1, 2] == marks[2, 1] == ARROW else "other"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--literal-runs", type=int, default=200, help="runs of literal KCL, which is ten times slower")
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()

    records = []
    for (kind, test), truth, run in product(CLASSICAL_TESTS.items(), TRUTHS, range(1 if args.quick else args.runs)):
        data, _ = ck.simulate(kind, **TRUTHS[truth], rows=args.rows, rng=run)
        found = {"KCL": ck.kcl(data), "ck.fci": ck.fci(data), f"FCI, {test}": classical_fci(data, test)}
        if run < args.literal_runs:
            found["KCL, literal"] = ck.kcl(data, literal=True)
        records += [(kind, truth, name, edge_between_b_and_c(graph, list(data))) for name, graph in found.items()]
    edges = pd.DataFrame(records, columns=["data", "truth", "method", "edge"])
    print(pd.crosstab([edges.data, edges.truth, edges.method], edges.edge, normalize="index").round(3).to_string())


if __name__ == "__main__":
    main()
