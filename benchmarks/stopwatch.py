"""The time and peak memory of one call, taken in a forked process that can be stopped. Needs Linux."""

import multiprocessing
import os
import re
import signal
import sys
import time
from pathlib import Path
from typing import NamedTuple

# Longer repeats give steadier times, and a longer benchmark.
REPEAT_SECONDS = 0.3


class Reading(NamedTuple):
    seconds: float
    megabytes: float


def measure(call, limit, repeat=REPEAT_SECONDS):
    """The best time in `repeat` seconds of calls, or None if one takes more than `limit` seconds.

    Memory is the peak of the first call, beyond what the process held before.
    """
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(_read(call, limit, repeat)))
    child.start()
    child.join()
    if child.exitcode == -signal.SIGALRM:
        return None
    if child.exitcode:
        raise RuntimeError(f"The measured call ended with exit code {child.exitcode}.")
    return receiver.recv()


def _read(call, limit, repeat):
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115  (peers print)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    before, times = _megabytes("VmRSS"), []
    try:
        while sum(times) < repeat:
            signal.setitimer(signal.ITIMER_REAL, limit)
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
            signal.setitimer(signal.ITIMER_REAL, 0)
            if len(times) == 1:
                peak = _megabytes("VmHWM")
    finally:
        sys.stderr = sys.__stderr__
    return Reading(min(times), peak - before)


def _megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) / 1024
