"""`ck.pc` and `ck.fci` beside causal-learn's own `pc` and `fci` with the same kernel test, and on large tables.

python benchmarks/pc_and_fci.py                    # accuracy and time on small graphs
python benchmarks/pc_and_fci.py --large pc --n-jobs 2
"""

import argparse
import contextlib
import io
import time
from functools import partial

import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc

import causallearn_kernels as ck
from causallearn_kernels.data.threads import one_blas_thread

KINDS = ("linear", "nonlinear", "noisy-or")
FIRST_SEED = 9000


def host_pc(data, **options):
    return pc(data.to_numpy(float), 0.05, "hscic", show_progress=False, node_names=list(data), **options)


def host_fci(data):
    with contextlib.redirect_stdout(io.StringIO()):
        return fci(data.to_numpy(float), "hscic", show_progress=False, node_names=list(data))[0]


SEARCHES = {
    "ck.pc": partial(ck.pc, show_progress=False),
    "pc": host_pc,
    "pc, max-p": partial(host_pc, uc_rule=1, uc_priority=3),
    "ck.fci": partial(ck.fci, show_progress=False),
    "fci": host_fci,
}


def small_graphs(nodes, rows, seeds):
    records = []
    for kind in KINDS:
        for seed in range(FIRST_SEED, FIRST_SEED + seeds):
            data, truth = ck.simulate(kind, nodes=nodes, edges=3 * nodes // 2, rows=rows, rng=seed)
            for name, search in SEARCHES.items():
                start = time.process_time()
                found = search(data)
                records.append({"search": name, "seconds": time.process_time() - start, **ck.metrics(found, truth)})
    shown = ["adjacency_f1", "arrowhead_precision", "arrowhead_f1", "seconds"]
    print(pd.DataFrame(records).groupby("search", sort=False)[shown].mean().round(2))


def large_graph(name, nodes, rows, n_jobs):
    data, truth = ck.simulate("nonlinear", nodes=nodes, edges=nodes, rows=rows, rng=FIRST_SEED)
    search = getattr(ck, name)
    start = time.perf_counter()
    found = search(data, n_jobs=n_jobs, show_progress=False)
    seconds, scores = time.perf_counter() - start, ck.metrics(found, truth)
    print(f"{seconds:.1f} s;", {key: float(np.round(scores[key], 2)) for key in ("adjacency_f1", "arrowhead_f1")})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--large", choices=["pc", "fci"], help="time this search on 100 variables and 5,000 rows")
    parser.add_argument("--n-jobs", type=int, default=1)
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to check that the script runs")
    arguments = parser.parse_args()
    with one_blas_thread():
        if arguments.large:
            large_graph(arguments.large, *((5, 200) if arguments.quick else (100, 5000)), arguments.n_jobs)
        else:
            small_graphs(*((4, 100, 1) if arguments.quick else (10, 500, 8)))
