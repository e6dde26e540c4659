"""OCD with 500 rows and five levels: the paper's 10-node graph as the effects grow, then 10 to 100 nodes."""

import argparse
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

import causallearn_kernels as ck

EDGES = [(1, 7), (1, 8), (7, 9), (4, 9), (4, 6), (3, 5), (5, 10)]
PUBLISHED_SHD = {0.25: 4.6, 0.5: 1.2, 0.75: 0.6, 1.0: 0.2, 1.25: 0.0, 1.5: 0.0}

METHODS = {
    "greedy": lambda data: ck.ocd(data, search="greedy", show_progress=False).dag,
    "default": lambda data: ck.ocd(data, show_progress=False).dag,
}


def papers_graph():
    graph = nx.empty_graph(range(1, 11), nx.DiGraph)
    graph.add_edges_from(EDGES)
    return nx.relabel_nodes(graph, "X{}".format)


def run(draw, draws):
    """Each method's mean SHD with its standard error, and its mean time."""
    results = ck.compare(METHODS, {k: draw() for k in range(draws)}, show_progress=False).groupby("method")
    return pd.DataFrame({"shd": results.shd.mean(), "se": results.shd.sem(), "seconds": results.seconds.mean()}).stack()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["effects", "nodes"], help="effects, nodes")
    parser.add_argument("--draws", type=int, default=40, help="for each effect size; a quarter of it for each size")
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    draws, effects, sizes = (1, [1.0], [10]) if args.quick else (args.draws, PUBLISHED_SHD, [10, 20, 40, 70, 100])
    simulate = partial(ck.simulate, "ordinal", rows=500, rng=np.random.default_rng(0))

    if "effects" in args.parts:
        table = pd.DataFrame({s: run(partial(simulate, graph=papers_graph(), effect=s), draws) for s in effects}).T
        table["published", "shd"] = pd.Series(PUBLISHED_SHD)
        print(f"The paper's graph, by the effects' standard deviation\n{table.round(2).to_string()}\n")
    if "nodes" in args.parts:
        table = pd.DataFrame({p: run(partial(simulate, nodes=p), max(1, draws // 4)) for p in sizes}).T
        print(f"Random graphs with as many edges as nodes, by nodes\n{table.round(2).to_string()}")


if __name__ == "__main__":
    main()
