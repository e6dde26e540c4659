"""How often OCD is right: firm arrows of pairs, and graphs of ten variables with 1,000 rows.

    python benchmarks/ocd_accuracy.py [--data DIR]

With DIR, which holds bfi/data.csv, it also gives each search's BIC on 25 real questionnaire items.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import causallearn_kernels as ck

ROWS = 1000


def monotone_pair(cause_levels, effect_levels, rng):
    """A probit effect that rises evenly with the cause, by 0.3 to 1.2 noise units per standard deviation."""
    x = rng.integers(cause_levels, size=ROWS)
    latent = rng.uniform(0.3, 1.2) * x / x.std() + rng.normal(size=ROWS)
    return x, pd.qcut(latent, effect_levels, labels=False)


def simulated_pair(kind, rng):
    data, _ = ck.simulate(kind, graph=[("x", "y")], rows=ROWS, rng=rng)
    return data.x, data.y


PAIRS = {
    **{f"monotone, {a} -> {b} levels": partial(monotone_pair, a, b) for a, b in [(5, 2), (7, 3), (5, 4), (5, 5)]},
    "N(0, 1) effects, 5 levels": partial(simulated_pair, "ordinal"),
    "Gaussian traits, 5 levels": partial(simulated_pair, "likert"),
    "continuous, linear": partial(simulated_pair, "linear"),
    "continuous, nonlinear": partial(simulated_pair, "nonlinear"),
}


def judge_pair(x, y):
    found = ck.ocd_pair(x, y)
    right, wrong = found.direction == "-->", found.direction == "<--"
    return {"BIC alone wrong": found.evidence < 0, "firm and right": right, "firm and wrong": wrong}


def judge_graph(data, truth, search):
    found = ck.ocd(data, search=search, show_progress=False)
    whole, firm = ck.metrics(found.dag, truth), ck.metrics(found, truth)
    return {
        "adjacency F1": whole["adjacency_f1"],
        "arrowhead F1": whole["arrowhead_f1"],
        "firm precision": firm["arrowhead_precision"],
        "firm recall": firm["arrowhead_recall"],
    }


def show_means(records):
    means = {name: pd.DataFrame(list(own)).mean() for name, own in records.items()}
    print(pd.DataFrame(means).T.round(3).to_string(), end="\n\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--pairs", type=int, default=500)
    parser.add_argument("--graphs", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    pairs, graphs, nodes = (2, 1, 6) if args.quick else (args.pairs, args.graphs, 10)
    rng = np.random.default_rng(args.seed)

    show_means({name: [judge_pair(*draw(rng)) for _ in range(pairs)] for name, draw in PAIRS.items()})
    for kind in ("ordinal", "likert", "nonlinear"):
        problems = [ck.simulate(kind, nodes=nodes, edges=12, rows=ROWS, rng=rng) for _ in range(graphs)]
        show_means({f"{kind}, {s}": [judge_graph(*p, s) for p in problems] for s in ("order", "greedy", "ges")})
    if args.data:
        items = pd.read_csv(args.data / "bfi" / "data.csv").dropna()
        for search in ("order", "greedy", "ges"):
            found = ck.ocd(items, search=search, show_progress=False)
            firm = (found.edges.kind == "-->").sum()
            print(f"bfi, {search}: BIC {found.bic:.2f}, {len(found.edges)} edges, {firm} of them firm")


if __name__ == "__main__":
    main()
