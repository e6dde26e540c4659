import numpy as np
import pytest
from causallearn.graph.GraphNode import GraphNode
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

import causallearn_kernels as ck
from causallearn_kernels.host.knowledge import read_knowledge

NAMES = ("age", "sex", "income", "vote", "X1", "X10")


def pairs(matrix):
    return {(NAMES[i], NAMES[j]) for i, j in np.argwhere(matrix)}


def test_the_matrix_agrees_with_the_host():
    known = ck.knowledge(forbidden=[("X1", ["vote", "X10"])], tiers=[["age", "sex"], "income", ["vote"]])
    known.forbid_within_tier(0).add_forbidden_by_pattern("X1.", "in")
    banned = {(a, b) for a in NAMES for b in NAMES if a != b and known.is_forbidden(GraphNode(a), GraphNode(b))}
    read = read_knowledge(known, NAMES)
    assert pairs(read.forbidden) == banned
    assert pairs(read.excluded) == {("age", "sex"), ("sex", "age")}


def test_required_edges_forbid_every_way_back():
    read = read_knowledge(ck.knowledge(required=[("age", "income"), ("income", "vote")]), NAMES)
    assert pairs(read.required) == {("age", "income"), ("income", "vote")}
    assert pairs(read.forbidden) == {("income", "age"), ("vote", "income"), ("vote", "age")}


def test_a_pattern_that_is_a_whole_name_means_that_name_alone():
    known = BackgroundKnowledge().add_forbidden_by_pattern("X1", "vote")
    assert known.is_forbidden(GraphNode("X10"), GraphNode("vote"))
    assert pairs(read_knowledge(known, NAMES).forbidden) == {("X1", "vote")}


def test_nothing_causes_a_column_when_all_names_are_forbidden():
    assert read_knowledge(ck.knowledge(forbidden=[(NAMES, "age")]), NAMES).forbidden[1:, 0].all()


@pytest.mark.parametrize(
    ("known", "message"),
    [
        (ck.knowledge(required=[("agee", "vote")]), "'agee'.*'age', 'sex'"),
        (ck.knowledge(tiers=[["age"], ["votes"]]), "'votes'"),
        (ck.knowledge(required=[("age", "vote")], forbidden=[("age", "vote")]), "requires and forbids 'age'"),
        (ck.knowledge(required=[("vote", "age")], tiers=["age", "vote"]), "requires and forbids 'vote'"),
        (ck.knowledge(required=[("age", "sex"), ("sex", "vote"), ("vote", "age")]), "cycle"),
        (ck.knowledge(required=[("age", "age")]), "cycle"),
        (ck.knowledge(tiers=[["age"], ["age"]]), "two tiers"),
        (BackgroundKnowledge().add_forbidden_by_pattern("z.*", "age"), "fits no column"),
        (BackgroundKnowledge().add_forbidden_by_pattern("(", "age"), "not valid"),
    ],
)
def test_unknown_names_and_contradictions_are_errors(known, message):
    with pytest.raises(ValueError, match=message):
        read_knowledge(known, NAMES)


@pytest.mark.parametrize("options", [{"required": ("ab", "cd")}, {"forbidden": "ab"}, {"tiers": {"a", "b"}}])
def test_misshapen_rules_are_errors(options):
    with pytest.raises(TypeError, match="such as"):
        ck.knowledge(**options)


def test_another_type_of_knowledge_is_an_error():
    with pytest.raises(TypeError, match=r"ck\.knowledge"):
        read_knowledge({"required": []}, NAMES)


def test_a_tuple_is_a_label_if_the_table_has_it_and_otherwise_a_group():
    first, second = ("a", "x"), ("a", "y")
    known = read_knowledge(ck.knowledge(required=[(first, second)], tiers=[first, [second]]), [str(first), str(second)])
    assert known.required.tolist() == [[False, True], [False, False]]
    assert known.tiers.tolist() == [0, 1]
    assert read_knowledge(ck.knowledge(tiers=[first, "y"]), ["a", "x", "y"]).tiers.tolist() == [0, 0, 1]
