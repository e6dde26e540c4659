"""What `interfaces.py` times: each public call, its data, its sizes and its peers."""

import io
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NamedTuple

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
from causallearn.graph.AdjacencyConfusion import AdjacencyConfusion
from causallearn.graph.ArrowConfusion import ArrowConfusion
from causallearn.graph.SHD import SHD
from causallearn.search.ConstraintBased.CDNOD import cdnod
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.ScoreBased.GES import ges
from causallearn.utils.cit import CIT
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

import causallearn_kernels as ck
from causallearn_kernels.api.edge_sets import read_graph
from causallearn_kernels.host.graphs import to_general_graph
from causallearn_kernels.study.triples import triple


class Peer(NamedTuple):
    call: Callable
    growth: float = 1  # The power of the rows with which its time grows at least.


class Case(NamedTuple):
    name: str
    call: Callable
    data: Callable  # of (rows, columns)
    sizes: list[tuple[int, int]]
    peers: dict[str, Peer]  # The likely fastest goes first, since later ones are stopped once they have lost.


def by_rows(columns, *rows):
    return [(count, columns) for count in rows]


def by_columns(rows, *columns):
    return [(rows, count) for count in columns]


# Data


def scenario(name):
    return lambda rows, columns: triple(name, rows=rows, width=columns - 2, rng=1)


def network(kind, **options):
    return lambda rows, columns: ck.simulate(kind, nodes=columns, rows=rows, **options, rng=1)[0]


def chain(kind):
    return lambda rows, columns: ck.simulate(kind, graph=nx.path_graph(columns, nx.DiGraph), rows=rows, rng=1)[0]


def found(rows, columns):
    return ck.ocd(network("likert")(rows, columns), search="greedy", show_progress=False)


def two_dags(rows, columns):
    dags = (ck.simulate(nodes=columns, rows=rows, rng=seed)[1] for seed in (1, 2))
    return [to_general_graph(*read_graph(dag)) for dag in dags]


def complete_and_holey(kind):
    """The same table without and with 5% of its cells missing."""
    return lambda rows, columns: [network(kind, missing=share)(rows, columns) for share in (0, 0.05)]


# Calls


def hsic(data, **options):
    return ck.hsic(data[:, 0], data[:, 1], **options)


def hscic(data, **options):
    return ck.hscic(data[:, 0], data[:, 1], data[:, 2:], **options)


def one_test(test):
    return lambda data: CIT(data, test)(0, 1, list(range(2, data.shape[1])))


def host(search, test):
    """One of causal-learn's searches with this test."""
    if search is cdnod:
        return lambda data: cdnod(data.to_numpy(float), domains(data), 0.05, test)
    if search is fci:
        return lambda data: fci(data.to_numpy(float), test)
    return lambda data: pc(data.to_numpy(float), 0.05, test)


def andrey(search, **options):
    def call(data):
        return getattr(import_module("andrey"), search)(data, *[domains(data)] * (search == "cdnod"), **options)

    return call


def domains(data):
    return np.arange(len(data))[:, None] % 3


def hyppo_permutations(data):
    return import_module("hyppo.independence").Hsic().test(data[:, [0]], data[:, [1]], reps=199, auto=False)


def ordered_model(data, child, link="probit"):
    """statsmodels' fit of one column on the dummies of the others."""
    law = {"cloglog": stats.gumbel_l, "loglog": stats.gumbel_r, "cauchit": stats.cauchy}.get(link, link)
    dummies = pd.get_dummies(data.drop(columns=child).astype("category"), drop_first=True, dtype=float)
    return OrderedModel(data[child], dummies, distr=law).fit(method="bfgs", disp=False).bic


def on_halves(search, data, resamples=10):
    return [search(data.sample(frac=0.5, random_state=seed)) for seed in range(resamples)]


def networkx_picture(result):
    figure = plt.Figure()
    nx.draw_networkx(result.to_networkx(), ax=figure.subplots())
    figure.savefig(io.BytesIO())


def our_picture(result):
    figure = plt.Figure()
    result.draw(ax=figure.subplots())
    figure.savefig(io.BytesIO())


def host_metrics(graphs):
    arcs = [(graph.graph == -1).astype(np.int8) for graph in graphs]
    sid = import_module("gadjid").sid(*arcs, edge_direction="from row to column")
    return sid, [metric(*graphs) for metric in (SHD, AdjacencyConfusion, ArrowConfusion)]


# Peers

KCI = {"KCI": Peer(one_test("kci"), 2)}
APPROXIMATE = {"RCoT": Peer(one_test("rcot")), "RCIT": Peer(one_test("rcit"))}
CONDITIONAL = APPROXIMATE | KCI | {"FastKCI": Peer(one_test("fastkci"))}
MARGINAL = APPROXIMATE | KCI | {"hyppo": Peer(one_test("hyppo"), 2)}
# No package fits the ordinal model inside a search. These count multinomial tables, which needs no fitting at all.
HOST_GES = {"causal-learn GES, BDeu": Peer(lambda data: ges(data.to_numpy(), "local_score_BDeu"))}
GREEDY, ORDER, EXACT, GES = (
    {f"andrey {search}, BDeu": Peer(andrey(search, score_func="local_score_BDeu"))}
    for search in ("hc", "boss", "exact_search", "ges")
)

BOSS = {"andrey boss, linear BIC": Peer(andrey("boss"))}
HOST_KCI = {"causal-learn pc, KCI": Peer(host(pc, "kci"), 2)}


def with_rcot(search):
    return {
        f"andrey {search.__name__}, RCoT": Peer(andrey(search.__name__, indep_test="rcot")),
        f"causal-learn {search.__name__}, RCoT": Peer(host(search, "rcot")),
    }


def missing_values(name, search, kind, sizes):
    complete = {"the complete table": Peer(lambda tables: search(tables[0]))}
    return Case(f"{name}, 5% missing", lambda tables: search(tables[1]), complete_and_holey(kind), sizes, complete)


def node_score(link):
    return Case(
        f"OCDScore, {link}",
        lambda data: ck.OCDScore(data, link=link).bic(1, [0, 2]),
        chain("likert"),
        by_rows(3, 200, 1000, 10_000),
        {"OrderedModel": Peer(lambda data: ordered_model(data, 1, link))},
    )


PAIR, GIVEN_3 = by_rows(2, 200, 2000, 20_000), by_rows(5, 200, 2000, 20_000)
TABLE, WIDE = by_rows(10, 200, 2000, 20_000), [(1000, 30), (5000, 100)]
NONLINEAR, LIKERT = network("nonlinear"), network("likert")
PERMUTED = {"null": "permutation", "permutations": 199}
HYPPO_PERMUTED = {"hyppo, permutations": Peer(hyppo_permutations, 2)}
BOTH_FITS = {"OrderedModel": Peer(lambda data: [ordered_model(data, child) for child in data])}
LINKS = ("probit", "logit", "cloglog", "loglog", "cauchit")

CASES = [
    Case("hsic", hsic, scenario("curved"), PAIR, MARGINAL),
    Case("hsic, permutations", partial(hsic, **PERMUTED), scenario("curved"), PAIR, HYPPO_PERMUTED),
    Case("hsic, gram", partial(hsic, estimator="gram", null="moments"), scenario("curved"), PAIR, KCI),
    Case(
        "hsic, gram, permutations",
        partial(hsic, estimator="gram", **PERMUTED),
        scenario("curved"),
        PAIR,
        HYPPO_PERMUTED,
    ),
    Case("hscic, 1 given", hscic, scenario("curved"), by_rows(3, 200, 2000, 20_000), CONDITIONAL),
    Case("hscic, 3 given", hscic, scenario("curved"), GIVEN_3, CONDITIONAL),
    Case("hscic, Likert", hscic, scenario("likert"), GIVEN_3, CONDITIONAL),
    Case("hscic, permutations", partial(hscic, **PERMUTED), scenario("likert"), GIVEN_3, KCI),
    Case(
        "hscic, gram, permutations",
        partial(hscic, estimator="gram", **PERMUTED),
        scenario("curved"),
        by_rows(3, 200, 500, 5000),
        KCI,
    ),
    Case("causal-learn pc, hscic", host(pc, "hscic"), NONLINEAR, TABLE, with_rcot(pc)),
    Case("causal-learn fci, hscic", host(fci, "hscic"), NONLINEAR, TABLE, with_rcot(fci)),
    Case("causal-learn cdnod, hscic", host(cdnod, "hscic"), NONLINEAR, TABLE, with_rcot(cdnod)),
    Case("pc", ck.pc, NONLINEAR, TABLE, with_rcot(pc)),
    Case("pc, Likert", ck.pc, LIKERT, TABLE, with_rcot(pc)),
    Case("pc, wide", ck.pc, NONLINEAR, WIDE, with_rcot(pc)),
    Case("fci", ck.fci, NONLINEAR, TABLE, with_rcot(fci)),
    Case("kcl", ck.kcl, NONLINEAR, TABLE, with_rcot(pc)),
    Case("kcl, Likert", ck.kcl, LIKERT, TABLE, with_rcot(pc)),
    Case("kcl, mixed", ck.kcl, network("mixed"), TABLE, {}),
    Case("kcl, literal", partial(ck.kcl, literal=True), NONLINEAR, by_rows(5, 200, 500), HOST_KCI),
    Case("kcl, wide", ck.kcl, NONLINEAR, WIDE, with_rcot(pc)),
    Case("discover", ck.discover, NONLINEAR, TABLE, BOSS),
    Case("discover, wide", ck.discover, NONLINEAR, WIDE, BOSS),
    Case("discover, Likert", ck.discover, LIKERT, TABLE, ORDER),
    Case("discover, mixed", ck.discover, network("mixed"), TABLE, {}),
    Case("ges, mixed score", partial(ck.ges, score_func=ck.local_score_mixed), NONLINEAR, TABLE, {}),
    Case(
        "MixedScore",
        lambda data: ck.MixedScore(data).cost(1, [0, 2]),
        chain("nonlinear"),
        by_rows(3, 200, 1000, 10_000),
        {},
    ),
    Case("adjustment_sets", lambda result: result.adjustment_sets(0, 1), found, by_columns(500, 5, 11, 50), {}),
    *map(node_score, LINKS),
    Case(
        "ocd_pair",
        lambda data: ck.ocd_pair(data[0], data[1]),
        chain("likert"),
        by_rows(2, 200, 1000, 10_000),
        BOTH_FITS,
    ),
    Case("ocd", ck.ocd, LIKERT, TABLE, ORDER | HOST_GES),
    Case("ocd, wide", ck.ocd, LIKERT, WIDE, ORDER | HOST_GES),
    Case("ocd, greedy", partial(ck.ocd, search="greedy"), LIKERT, TABLE, GREEDY | HOST_GES),
    Case("ocd, exhaustive", partial(ck.ocd, search="exhaustive"), LIKERT, TABLE, EXACT),
    Case("ocd, ges", partial(ck.ocd, search="ges"), LIKERT, TABLE, GES | HOST_GES),
    *(Case(f"ocd, {link}", partial(ck.ocd, link=link), LIKERT, [(2000, 10)], ORDER) for link in LINKS[1:]),
    Case("ges", ck.ges, LIKERT, TABLE, HOST_GES),
    Case(
        "stability, 10 x kcl",
        partial(ck.stability, ck.kcl, resamples=10),
        NONLINEAR,
        by_rows(6, 200, 2000, 20_000),
        {"andrey pc, RCoT": Peer(partial(on_halves, andrey("pc", indep_test="rcot")))},
    ),
    Case("draw", our_picture, found, by_columns(500, 5, 11, 50), {"networkx": Peer(networkx_picture)}),
    Case(
        "metrics",
        lambda graphs: ck.metrics(*graphs),
        two_dags,
        by_columns(2, 5, 11, 100),
        {"causal-learn, gadjid": Peer(host_metrics)},
    ),
    Case("simulate", lambda size: network("mixed")(*size), lambda *size: size, TABLE, {}),
    missing_values("pc", ck.pc, "nonlinear", TABLE),
    missing_values("kcl", ck.kcl, "nonlinear", TABLE),
    missing_values("kcl, Likert", ck.kcl, "likert", TABLE),
    missing_values("discover", ck.discover, "nonlinear", TABLE),
    missing_values("ocd", ck.ocd, "likert", TABLE),
]
