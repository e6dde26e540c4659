"""The time and peak memory of every public call beside its fastest peer, at a small, a usual and a large size.

    python benchmarks/interfaces.py                  # everything, on one thread; about ten minutes
    python benchmarks/interfaces.py "^kcl" import    # the cases that match these patterns
    python benchmarks/interfaces.py --threads "^pc$" # default BLAS threads against one, in place of the peers

"Ratio" is the peer's time divided by ours. A peer is stopped once it is far behind, and not started where its time
on fewer rows shows that it would be. Its time is then given as a bound, or as "skipped".
"""

import argparse
import contextlib
import io
import re
import statistics
import subprocess
import sys
import warnings
from functools import partial

import peers
from interface_cases import CASES, Peer
from stopwatch import REPEAT_SECONDS, measure
from threadpoolctl import threadpool_limits

# A peer is stopped at this multiple of our time, and not started if its forecast is this multiple of that again.
FAR_BEHIND, HOPELESS = 4, 10
WARM_UP_ROWS = 100
# FastKCI takes seconds on any data, and gadjid's pool of threads would not survive the fork.
NOT_WARMED = ("FastKCI", "metrics", "causal-learn, gadjid")
IMPORT_PROBE = """
from time import perf_counter as now
start = now(); import causallearn.utils.cit
middle = now(); import causallearn_kernels
print(middle - start, now() - middle)
"""


def warm_up(case, calls):
    """Get lazy imports out of the way, before the process forks."""
    data = case.data(WARM_UP_ROWS, min(case.sizes[0][1], 4))
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        for call in calls:
            call(data)


def fastest_peer(rivals, data, rows, limit, repeat, history):
    """The name and reading of the fastest peer. `history` has the rows and the least time of each one's last run."""
    best, reading, started = None, None, False
    for name, peer in rivals.items():
        earlier_rows, earlier_seconds = history.get(name, (rows, 0))
        if earlier_seconds * (rows / earlier_rows) ** peer.growth > HOPELESS * limit:
            continue
        started, run = True, measure(partial(peer.call, data), limit, repeat)
        history[name] = rows, run.seconds if run else limit
        if run and (reading is None or run.seconds < reading.seconds):
            best, reading, limit = name, run, max(run.seconds, repeat)
    return best, reading, started


def report(case, rivals, args):
    history = {}
    for rows, columns in case.sizes[slice(*args.sizes)]:
        data = case.data(rows, columns)
        ours = measure(partial(case.call, data), args.limit, args.repeat)
        cells = [f"> {args.limit}", ""] if ours is None else [f"{ours.seconds:.3g}", f"{ours.megabytes:.0f}"]
        if ours and rivals:
            limit = min(args.limit, max(args.patience, FAR_BEHIND * ours.seconds))
            name, theirs, started = fastest_peer(rivals, data, rows, limit, args.repeat, history)
            if theirs:
                cells += [
                    name,
                    f"{theirs.seconds:.3g}",
                    f"{theirs.megabytes:.0f}",
                    f"{theirs.seconds / ours.seconds:.2f}",
                ]
            elif started:
                cells += [" / ".join(rivals), f"> {limit:.3g}", "", f"> {limit / ours.seconds:.1f}"]
            else:
                cells += [" / ".join(rivals), "skipped"]
        print_row(case.name, f"{rows:,} x {columns}", *cells)


def report_import(runs=5):
    outputs = [subprocess.check_output([sys.executable, "-c", IMPORT_PROBE]).split() for _ in range(runs)]
    host, ours = (statistics.median(map(float, times)) for times in zip(*outputs, strict=True))
    print(f"\nImport: {ours:.3f} s after causallearn.utils.cit's {host:.2f} s, or {ours / host:.1%} more")


def on_one_thread(call, data):
    with threadpool_limits(1):
        return call(data)


def print_row(*cells):
    print("|", " | ".join([*cells, *[""] * (8 - len(cells))]), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=[""], help="regular expressions for the names of the cases")
    parser.add_argument(
        "--sizes", type=int, nargs=2, default=[0, 3], metavar=("FROM", "TO"), help="a slice of the sizes"
    )
    parser.add_argument("--limit", type=float, default=120, help="seconds after which any call is stopped")
    parser.add_argument("--patience", type=float, default=2, help="seconds that a peer gets at least")
    parser.add_argument("--repeat", type=float, default=REPEAT_SECONDS, help="seconds to repeat a quick call for")
    parser.add_argument("--threads", action="store_true", help="compare default BLAS threads with one")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--quick", action="store_true", help="only check that each of our calls runs")
    args = parser.parse_args()
    wanted = re.compile("|".join(args.patterns)).search

    print_row("Call", "Rows x columns", "Seconds", "MB", "Fastest peer", "Seconds", "MB", "Ratio")
    print_row(*["---"] * 8)
    threads = threadpool_limits(None if args.threads else 1)
    with threads, peers.on_equal_terms(), warnings.catch_warnings(action="ignore"):
        for case in (case for case in CASES if wanted(case.name)):
            rivals = {"one thread": Peer(partial(on_one_thread, case.call))} if args.threads else case.peers
            rivals = {} if args.quick or args.no_peers else rivals
            calls = {case.name: case.call} | {name: peer.call for name, peer in rivals.items()}
            warm_up(case, [call for name, call in calls.items() if args.quick or name not in NOT_WARMED])
            if not args.quick:
                report(case, rivals, args)
    if wanted("import") and not args.quick:
        report_import()


if __name__ == "__main__":
    main()
