import os
import signal
import subprocess
import sys

import joblib
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_info, threadpool_limits

import causallearn_kernels as ck
from causallearn_kernels.search import progress
from causallearn_kernels.study.running import run_all

PROBLEM = ck.simulate("mixed", nodes=5, rows=300, effect=0.6)


def study(**options):
    support = ck.stability(ck.pc, PROBLEM[0], resamples=6, **options).support
    scores = ck.compare({"PC": ck.pc, "FCI": lambda data: ck.fci(data)}, {"one": PROBLEM}, **options)
    return pd.concat([support, scores.drop(columns="seconds")])


def surroundings(n_jobs=None):
    """The process and the BLAS threads of each of four jobs."""

    def look():
        return os.getpid(), max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    return zip(*run_all(look, [()] * 4, "", n_jobs=n_jobs, show_progress=False), strict=True)


@pytest.mark.parametrize("backend", [{"backend": "loky", "inner_max_num_threads": 2}, {"backend": "threading"}])
def test_workers_change_no_result_and_use_one_blas_thread(backend):
    expected = study()
    with threadpool_limits(2), joblib.parallel_config(**backend):
        before = threadpool_info()
        pd.testing.assert_frame_equal(study(n_jobs=2), expected)
        processes, threads = surroundings(n_jobs=2)
        assert threadpool_info() == before
    assert set(threads) == {1}
    assert (os.getpid() in processes) == (backend["backend"] == "threading")


def test_the_multiprocessing_backend_gives_the_same_result():
    expected = study()
    with joblib.parallel_config(backend="multiprocessing"):
        pd.testing.assert_frame_equal(study(n_jobs=2), expected)


def test_a_program_without_a_console(monkeypatch):
    expected = study()
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", None)
    pd.testing.assert_frame_equal(study(), expected)


def test_a_dask_cluster_gives_the_same_result():
    expected = study()
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        pd.testing.assert_frame_equal(study(), expected)
        assert set(next(surroundings())) <= set(client.run(os.getpid).values())


def test_one_bar_that_can_be_silenced(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    ck.stability(ck.pc, PROBLEM[0], resamples=3)
    assert {line.split(":")[0] for line in capsys.readouterr().err.splitlines() if line.strip()} == {"Subsamples"}
    ck.stability(ck.pc, PROBLEM[0], resamples=3, show_progress=False)
    assert capsys.readouterr() == ("", "")


INTERRUPTED_RUN = """
import os, signal, sys, time
import causallearn_kernels as ck

def endless(table):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would ignore it.
try:
    ck.stability(endless, ck.simulate(rows=50)[0], n_jobs=2)
except KeyboardInterrupt:
    print("stopped", flush=True)
    sys.stdin.read()  # Live on, as a notebook does.
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_the_run_and_its_workers():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", INTERRUPTED_RUN], **pipes) as run:
        workers = [psutil.Process(int(run.stdout.readline())) for _ in range(2)]
        run.send_signal(signal.SIGINT)
        assert run.stdout.readline() == "stopped\n"
        assert psutil.wait_procs(workers, timeout=30)[1] == []
