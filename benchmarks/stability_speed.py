"""`ck.stability` on one core and on several.

    python benchmarks/stability_speed.py kcl --jobs 2

The first parallel call also starts the workers, which import the package. Later calls reuse them.
"""

import argparse
import time

import causallearn_kernels as ck


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("search", nargs="?", default="kcl", choices=["kcl", "pc", "fci", "ocd"])
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--nodes", type=int, default=12)
    parser.add_argument("--resamples", type=int, default=100)
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    if args.quick:
        args.rows, args.nodes, args.resamples, args.jobs = 200, 4, 2, 1

    search = getattr(ck, args.search)
    data, _ = ck.simulate("likert" if args.search == "ocd" else "nonlinear", nodes=args.nodes, rows=args.rows)
    ck.stability(search, data, resamples=1)

    def timed(n_jobs):
        start = time.perf_counter()
        found = ck.stability(search, data, resamples=args.resamples, n_jobs=n_jobs, show_progress=False)
        return time.perf_counter() - start, found.edges

    serial, expected = timed(1)
    print(f"1 core: {serial:.2f} s")
    for call in ("first call", "second call"):
        seconds, edges = timed(args.jobs)
        same = "the same" if edges.equals(expected) else "a DIFFERENT"
        print(f"{args.jobs} cores, {call}: {seconds:.2f} s, {serial / seconds:.2f} times as fast, {same} result")


if __name__ == "__main__":
    main()
