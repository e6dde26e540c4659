"""Sachs's protein data: SHD and SID of our searches and causal-learn's, against both consensus graphs."""

import argparse
from functools import partial
from pathlib import Path

import networkx as nx
import pandas as pd
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.FCMBased.lingam import DirectLiNGAM
from causallearn.search.ScoreBased.GES import ges

import causallearn_kernels as ck


def tertiles(data):
    return data.apply(pd.qcut, q=3, labels=False)


METHODS = {
    "OCD, tertiles, greedy, DAG": lambda data: ck.ocd(tertiles(data), search="greedy").dag,
    "OCD, tertiles, exhaustive, DAG": lambda data: ck.ocd(tertiles(data), search="exhaustive").dag,
    "OCD, defaults, DAG": lambda data: ck.ocd(data).dag,
    "OCD, defaults, firm arrows": ck.ocd,
    "KCL": ck.kcl,
    "ck.pc": ck.pc,
    "PC, Fisher-z": partial(pc, indep_test="fisherz"),
    "GES, BIC": ges,
    "GES, BDeu, tertiles": lambda data: ges(tertiles(data).to_numpy(), "local_score_BDeu"),
    "DirectLiNGAM": lambda data: DirectLiNGAM().fit(data),
    "no edges": lambda data: nx.DiGraph(),
}


def read_problems(folder):
    data = pd.read_csv(folder / "data.csv")
    truths = {edges: pd.read_csv(folder / f"truth_{edges}.csv") for edges in (20, 17)}
    return {
        f"{edges} edges": (data, nx.from_pandas_edgelist(truth, "cause", "effect", create_using=nx.DiGraph))
        for edges, truth in truths.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", type=Path, help="a folder with sachs/data.csv, truth_17.csv and truth_20.csv")
    source.add_argument("--quick", action="store_true", help="only check that the script runs, on simulated data")
    args = parser.parse_args()

    problems = {"simulated": ck.simulate(nodes=4, rows=200)} if args.quick else read_problems(args.data / "sachs")
    columns = ["shd", "sid_low", "sid_high", "adjacency_f1", "arrowhead_f1", "sid_note", "error"]
    for problem, results in ck.compare(METHODS, problems).groupby("problem", sort=False):
        table = results.set_index("method")[columns].dropna(axis="columns", how="all")
        print(f"\n{problem}\n{table.round(2).to_string(na_rep='')}")


if __name__ == "__main__":
    main()
