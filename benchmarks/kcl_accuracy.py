"""KCL beside causal-learn's PC, with the same test.

python benchmarks/kcl_accuracy.py networks     F1 and precision on random networks
python benchmarks/kcl_accuracy.py literal      the same on small ones, beside the published procedure
python benchmarks/kcl_accuracy.py motifs       colliders, chains, forks and a hidden cause
python benchmarks/kcl_accuracy.py speed        seconds and memory
"""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.PC import pc
from stopwatch import measure

import causallearn_kernels as ck

kcl = partial(ck.kcl, show_progress=False)
host_pc = partial(pc, alpha=0.05, indep_test="hscic", show_progress=False)
METHODS = {
    "PC": host_pc,
    "max-p PC": partial(host_pc, uc_rule=1, uc_priority=3),
    "KCL": kcl,
    "KCL, no noise votes": partial(kcl, noise_votes=False),
    "KCL, shielded votes": partial(kcl, shielded_votes=True),
}
LITERAL_METHODS = {
    "KCL": kcl,
    "literal steps, default test": partial(kcl, literal=True, estimator="residual"),
    "literal": partial(kcl, literal=True, permutations=199),
}
MOTIFS = {
    "collider": [("a", "b"), ("c", "b")],
    "chain": [("a", "b"), ("b", "c")],
    "fork": [("b", "a"), ("b", "c")],
    "hidden cause": [("a", "b"), ("h", "b"), ("h", "c"), ("d", "c")],
}


def network(kind, nodes, rows, rng):
    return ck.simulate(kind, nodes=nodes, edges=round(1.3 * nodes), rows=rows, rng=rng)


def accuracy(methods, kinds, sizes, seeds):
    records = []
    for kind, (nodes, rows), seed in ((k, size, s) for k in kinds for size in sizes for s in range(seeds)):
        data, dag = network(kind, nodes, rows, [4, seed])
        with TemporaryDirectory() as folder:  # The methods share their p-values.
            for name, method in methods.items():
                marks = method(data.to_numpy(dtype=float), cache_path=Path(folder, "pvalues")).G.graph
                truth = np.array([[dag.has_edge(a, b) for b in data] for a in data])
                records.append({"kind": kind, "nodes": nodes, "method": name, **scores(marks, truth)})
    table = pd.DataFrame(records).groupby(["kind", "nodes", "method"], sort=False).mean()
    table["precision"] = table.pop("right") / table.pop("heads")  # Pooled, since some graphs have no arrowhead.
    print(table.round(3).to_string(), table.groupby("method", sort=False).mean().round(3).to_string(), sep="\n\n")


def scores(marks, truth):
    edges, true_edges, heads = marks != 0, truth | truth.T, marks.T == 1
    return {
        "skeleton F1": 2 * (edges & true_edges).sum() / (edges.sum() + true_edges.sum()),
        "arrowhead F1": 2 * (heads & truth).sum() / (heads.sum() + truth.sum()),
        "any <->": (heads & heads.T).any(),
        "right": (heads & truth).sum(),
        "heads": heads.sum(),
    }


def motifs(runs, rows):
    shares = {}
    for kind, (name, graph) in ((k, motif) for k in ("linear", "nonlinear") for motif in MOTIFS.items()):
        hidden = ["h"] * (name == "hidden cause")
        wanted = {"b <-> c"} if hidden else {"a --> b", "c --> b"}
        found = (kcl(ck.simulate(kind, graph=graph, hidden=hidden, rows=rows, rng=[5, k])[0]) for k in range(runs))
        edges = (set(map(" ".join, one.edges[["source", "kind", "target"]].values)) for one in found)
        shares[kind, name] = np.mean([wanted <= one for one in edges])
    print("Share of runs with a --> b <-- c, or for the hidden cause b <-> c", pd.Series(shares).unstack(), sep="\n")


def speed(sizes):
    for nodes, rows, draws in sizes:
        arrays = [network("nonlinear", nodes, rows, [6, seed])[0].to_numpy() for seed in range(draws)]
        ours, theirs = (measure(lambda f=f, arrays=arrays: list(map(f, arrays)), 600) for f in (kcl, host_pc))
        print(
            f"{nodes} x {rows:,}: KCL {ours.seconds / draws:.3f} s, {ours.megabytes:.0f} MB; "
            f"PC {theirs.seconds / draws:.3f} s; ratio {theirs.seconds / ours.seconds:.2f}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", default="networks", choices=["networks", "literal", "motifs", "speed"])
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    kinds = ["nonlinear", "post-nonlinear", "linear", "noisy-or"]
    if args.quick:
        accuracy(METHODS, kinds[:1], [(4, 100)], 1)
        motifs(1, 100)
    elif args.part == "networks":
        accuracy(METHODS, kinds, [(7, 400), (15, 2000)], args.seeds)
    elif args.part == "literal":
        accuracy(LITERAL_METHODS, kinds, [(7, 200)], args.seeds)
    elif args.part == "motifs":
        motifs(4 * args.seeds, 500)
    else:
        kcl(network("nonlinear", 4, 200, 0)[0])  # Leaves the imports out of the timings.
        speed([(7, 400, 10), (15, 2000, 3), (50, 5000, 1), (10, 100_000, 1)])


if __name__ == "__main__":
    main()
