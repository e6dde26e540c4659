"""causal-learn's GES with our score, and what that assumes of the host."""

import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from causallearn.score.LocalScoreFunction import local_score_BDeu, local_score_BIC
from causallearn.search.ScoreBased import GES
from causallearn.search.ScoreBased.GES import ges as host_ges

import causallearn_kernels as ck
from causallearn_kernels.host.ges import host_ges as ges_with

DATA, TRUTH = ck.simulate("ordinal", graph=["ab", "bc", "dc", "ce"], rows=1500, effect=1.5)
BINARY = ck.simulate("noisy-or", graph=["ab", "cb", "bd"], rows=500)[0].to_numpy(int)


def test_local_score_has_the_hosts_sign_and_scale():
    fit = ck.OCDScore(DATA, "logit").fit(2, [1, 3])
    found = ck.local_score_ocd(DATA.to_numpy(), np.int64(2), [3, 1], {"link": "logit"})
    assert found == pytest.approx(fit.log_likelihood - fit.parameters * np.log(1500) / 2)
    linear = ck.simulate("linear", graph=["ab"])[0].to_numpy()
    gain = local_score_BIC(linear, 1, [0]) - local_score_BIC(linear, 1, [])
    assert gain == pytest.approx(-500 * np.log(1 - np.corrcoef(linear.T)[0, 1] ** 2) - np.log(1000) / 2, abs=0.01)


def test_the_record_holds_the_class_and_its_best_dag():
    record = ck.ges(DATA)
    assert ck.metrics(record["G"], TRUTH, against="class")["shd"] == 0
    assert ck.metrics(record["DAG"], TRUTH)["shd"] == 0
    assert record["DAG_score"] == pytest.approx(-ck.ocd(DATA).bic / 2)
    for (i, j, _), step in zip(record["update1"], record["G_step1"], strict=True):
        assert step.graph[i, j] != 0


def test_batching_gives_what_the_host_finds_one_score_at_a_time():
    plain = ges_with(ck.local_score_ocd)(DATA.to_numpy(), "local_score_BDeu")
    assert (ck.ges(DATA)["G"].graph == plain["G"].graph).all()


def test_a_host_score_gives_the_hosts_result():
    ours, theirs = ck.ges(BINARY, local_score_BDeu), host_ges(BINARY, "local_score_BDeu")
    assert (ours["G"].graph == theirs["G"].graph).all()
    assert ours["score"] == pytest.approx(theirs["score"])


def test_concurrent_runs_change_nothing_global():
    before, links = dict(vars(GES)), ["probit", "logit", "cloglog"] * 2

    def run(link):
        return ck.ges(DATA, parameters={"link": link})["DAG_score"]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, links)) == list(map(run, links))
    assert vars(GES) == before


def test_registering_reaches_an_imported_ges_and_spares_the_built_in_scores(monkeypatch):
    monkeypatch.setattr(host_ges, "__code__", host_ges.__code__)
    monkeypatch.setattr(host_ges, "__dict__", dict(vars(host_ges)))

    def built_in():
        records = host_ges(BINARY), host_ges(BINARY, "local_score_BDeu"), host_ges(X=BINARY, maxP=0)
        return [(record["G"].graph.tolist(), record["score"]) for record in records], inspect.signature(host_ges)

    before = built_in()
    ck.register_ges_score()
    ck.register_ges_score()
    assert built_in() == before
    routed = host_ges(DATA.to_numpy(), score_func="local_score_OCD", node_names=list(DATA))
    assert ck.metrics(routed["DAG"], TRUTH)["shd"] == 0
    assert ck.ges(DATA)["DAG_score"] == routed["DAG_score"]
    with pytest.raises(Exception, match="Unknown function"):
        host_ges(BINARY, "local_score_other")


def test_unknown_parameters_and_hosts_are_errors(monkeypatch):
    with pytest.raises(ValueError, match="'link', 'bins'"):
        ck.ges(DATA, parameters={"lambda_value": 1})
    monkeypatch.setattr(GES, "ges", lambda *_, **__: {})
    with pytest.raises(RuntimeError, match="not supported"):
        ck.ges(DATA)


def test_scores_are_known_by_identity_and_through_partials():
    linear = ck.simulate("linear", graph=["ab", "cb"], rows=300)[0]
    assert ck.ocd(linear, score_func=partial(local_score_BIC)).bic == ck.ocd(linear, score_func=local_score_BIC).bic
    assert not ck.ocd(linear, score_func=partial(local_score_BIC)).cuts
    logit = partial(ck.local_score_ocd, parameters={"link": "logit"})
    assert ck.ocd(DATA, score_func=logit).bic == ck.ocd(DATA, link="logit").bic
    assert ck.ges(DATA, logit)["DAG_score"] == ck.ges(DATA, parameters={"link": "logit"})["DAG_score"]

    def local_score_ocd(data, i, parents, parameters):
        return -1.0 - len(parents)

    assert ck.ocd(DATA, score_func=local_score_ocd).bic == 2 * DATA.shape[1]


def test_the_score_pickles():
    assert pickle.loads(pickle.dumps(ck.OCDScore(DATA))).bic("b", ["a"]) == ck.OCDScore(DATA).bic("b", ["a"])
