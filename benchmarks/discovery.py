"""`ck.discover` beside our other searches and andrey-core's BOSS.

    python benchmarks/discovery.py networks             accuracy on every kind of simulated data
    python benchmarks/discovery.py real --data DIR      arrows on tables whose order in time is known
    python benchmarks/discovery.py known --data DIR     accuracy on tables whose graph is known
    python benchmarks/discovery.py speed --data DIR     seconds on one thread, and the units of ocd_speed.py

DIR holds tiered/ with its tiers.json, and light_tunnel/, sachs/, alarm/, child/ and bfi/.
"""

import argparse
import json
import warnings
from functools import partial
from importlib import import_module
from pathlib import Path

import networkx as nx
import pandas as pd
from ocd_speed import unit_seconds
from stopwatch import measure
from threadpoolctl import threadpool_limits

import causallearn_kernels as ck
from causallearn_kernels.study.mechanisms import MECHANISMS

LIMIT_SECONDS = 120
TRUTHS = {"light_tunnel": "truth.csv", "sachs": "truth_20.csv", "alarm": "truth.csv", "child": "truth.csv"}


def as_numbers(table):
    """For the methods that need an order: labels get the alphabet's."""
    return table.apply(lambda c: c if pd.api.types.is_numeric_dtype(c) else pd.factorize(c, sort=True)[0]).astype(float)


def boss(table):
    """BOSS with the linear BIC, or with BDeu if every column has few values."""
    options = {"score_func": "local_score_BDeu"} if table.nunique().max() <= 8 else {}
    found = import_module("andrey").boss(as_numbers(table), **options).structure.to_networkx()
    graph = nx.empty_graph(table.columns, nx.DiGraph)
    for a, b, (at_a, at_b) in found.edges(data="endpoints"):  # Each edge is listed once, and 1 is a tail.
        graph.add_edges_from([(a, b)] * (at_a == 1) + [(b, a)] * (at_b == 1))
    return graph


def search(method, table):
    if method == "boss":
        return boss(table)
    return getattr(ck, method)(as_numbers(table) if method == "ocd" else table, show_progress=False)


def accuracy(methods, problems):
    """Arrowhead F1 is that of `.dag` where there is one. Precision and recall are those of the arrows shown."""
    rows = []
    for name, table, truth in problems:
        for method in methods:
            found = search(method, table)
            shown, best = (ck.metrics(graph, truth) for graph in (found, getattr(found, "dag", found)))
            figures = (
                best["adjacency_f1"],
                best["arrowhead_f1"],
                shown["arrowhead_precision"],
                shown["arrowhead_recall"],
            )
            rows.append([method, name, *figures])
    results = pd.DataFrame(rows, columns=["method", "data", "adjacency F1", "arrowhead F1", "precision", "recall"])
    means = results.groupby(["method", "data"], sort=False).mean().sort_index(level=0, sort_remaining=False)
    print(means.round(2).to_string(), means.groupby("method").mean().round(2).to_string(), sep="\n")


def known(folder):
    for name, file in TRUTHS.items():
        table = pd.read_csv(folder / name / "data.csv")
        truth = nx.from_pandas_edgelist(pd.read_csv(folder / name / file), "cause", "effect", create_using=nx.DiGraph)
        truth.add_nodes_from(table)
        yield name, table.astype("category") if name in ("alarm", "child") else table, truth


def tiered(folder):
    tiers = json.loads((folder / "tiered/tiers.json").read_text("utf-8"))
    return {name: (pd.read_csv(folder / f"tiered/{name}.csv"), ck.knowledge(tiers=tiers[name])) for name in tiers}


def real(methods, folder):
    rows = []
    for name, (table, order) in tiered(folder).items():
        for method in methods:
            found = search(method, table)
            graphs = {method: found} | ({f"{method}, .dag": found.dag} if hasattr(found, "dag") else {})
            rows += [{"method": key, "table": name, **ck.metrics(graph, order)} for key, graph in graphs.items()]
    counts = pd.DataFrame(rows).set_index(["method", "table"])[["arrows_with_order", "arrows_against_order"]]
    totals = counts.groupby("method", sort=False).sum()
    print(counts.loc[methods[0]].to_string())
    print(totals.assign(share=totals.arrows_with_order / totals.sum(axis=1)).round(2).to_string())


def speed(folder, seed):
    def network(kind, nodes, edges, rows):
        return ck.simulate(kind, nodes=nodes, edges=edges, rows=rows, rng=seed)[0]

    tables = {
        "continuous": network("nonlinear", 10, 20, 1000),
        "mixed": network("mixed", 10, 20, 1000),
        "wide": network("nonlinear", 100, 150, 5000),
        "tall": network("nonlinear", 10, 20, 1_000_000),
    }
    if folder:
        tables["bfi"] = pd.concat([pd.read_csv(folder / f"bfi/{part}.csv") for part in ("data", "covariates")], axis=1)
        tables |= {name: table for name, (table, _) in tiered(folder).items()}
    search("discover", tables["mixed"])
    unit = unit_seconds(folder)
    print(f"One unit is {unit:.4f} s.\n{'':32}{'seconds':>9}{'units':>9}{'MB':>7}")
    for name, table in tables.items():
        seconds, megabytes = measure(partial(search, "discover", table), LIMIT_SECONDS)
        label = f"{name}, {table.shape[1]} x {len(table):,}"
        print(f"{label:32}{seconds:9.2f}{seconds / unit:9.1f}{megabytes:7.0f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", nargs="?", default="networks", choices=["networks", "real", "known", "speed"])
    parser.add_argument("--methods", nargs="+", default=["discover", "ocd", "kcl", "pc", "boss"], help='or "fci"')
    parser.add_argument("--data", type=Path)
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    if args.study in ("real", "known") and not args.data:
        parser.error(f"{args.study} needs --data")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        if args.quick:
            accuracy(["discover"], [("mixed", *ck.simulate("mixed", nodes=4, rows=200))])
        elif args.study == "networks":
            draw = partial(ck.simulate, nodes=10, edges=20, rows=args.rows)
            draws = ((kind, *draw(kind, rng=[args.seed, k])) for kind in MECHANISMS for k in range(args.draws))
            accuracy(args.methods, draws)
        elif args.study == "known":
            accuracy(args.methods, known(args.data))
        elif args.study == "real":
            real(args.methods, args.data)
        else:
            speed(args.data, args.seed)


if __name__ == "__main__":
    main()
