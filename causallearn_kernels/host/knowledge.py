"""causal-learn's `BackgroundKnowledge`: building it from column names, and reading it for every search."""

import re
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
from causallearn.graph.GraphNode import GraphNode
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge
from pandas.api.types import is_list_like

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import ancestors


def knowledge(
    *, required: Iterable[Any] = (), forbidden: Iterable[Any] = (), tiers: Iterable[Any] = ()
) -> BackgroundKnowledge:
    """Build causal-learn's `BackgroundKnowledge` from column names.

    Parameters
    ----------
    required
        Pairs (cause, effect) that must be edges. Either side may be a list of names.
    forbidden
        Pairs (cause, effect) that must not be edges. Forbid both directions to keep two columns apart.
    tiers
        Groups of columns, earliest first. No column causes one in an earlier tier. Columns in no tier are free.

    Returns
    -------
    BackgroundKnowledge
        For the `background_knowledge` option of any search, where its names are checked against the data.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> known = ck.knowledge(required=[("age", "income")], tiers=[["age", "sex"], ["income", "vote"]])
    >>> from causallearn.graph.GraphNode import GraphNode
    >>> known.is_forbidden(GraphNode("vote"), GraphNode("age"))
    True
    """
    if not is_list_like(tiers, allow_sets=False) or isinstance(tiers, dict):
        raise TypeError(f"tiers must list groups of names in order, such as [['age'], ['income']], not {tiers!r}.")
    rules = (_pairs("required", required), _pairs("forbidden", forbidden), list(map(_listed, tiers)))
    built = _build(*rules)
    built.stated = rules  # Only a table can tell whether a tuple is a group of names or one label of a MultiIndex.
    return built


def _build(
    required: list[Any], forbidden: list[Any], tiers: list[Any], names: Sequence[str] = ()
) -> BackgroundKnowledge:
    def nodes(group: Any) -> list[GraphNode]:
        return [
            GraphNode(str(name)) for name in (group if is_list_like(group) and str(group) not in names else [group])
        ]

    built = BackgroundKnowledge()
    for add, pairs in ((built.add_required_by_node, required), (built.add_forbidden_by_node, forbidden)):
        for causes, effects in (map(nodes, pair) for pair in pairs):
            for cause, effect in product(causes, effects):
                # Lists that overlap, as in (everything, "age"), do not speak of an edge from a column to itself.
                if cause != effect or len(causes) == len(effects) == 1:
                    add(cause, effect)
    for rank, tier in enumerate(tiers):
        for node in nodes(tier):
            built.add_node_to_tier(node, rank)
    return built


def _listed(group: Any) -> Any:
    return list(group) if is_list_like(group) and not isinstance(group, tuple) else group


def _pairs(option: str, pairs: Any) -> list[Any]:
    listed = list(pairs) if is_list_like(pairs) else [pairs]
    for pair in listed:
        if not is_list_like(pair, allow_sets=False) or len(pair) != 2:
            raise TypeError(f"{option} must list (cause, effect) pairs, such as [('age', 'income')], not {pair!r}.")
    return [tuple(map(_listed, pair)) for pair in listed]


def read_knowledge(background_knowledge: BackgroundKnowledge | None, names: Sequence[str]) -> Knowledge:
    """The knowledge about the columns `names`. Unknown names and contradictions are errors."""
    given = background_knowledge
    if given is None:
        return Knowledge.none(len(names))
    if not isinstance(given, BackgroundKnowledge):
        raise TypeError(
            f"background_knowledge must be causal-learn's BackgroundKnowledge, not {type(given).__name__}. "
            "Build one with ck.knowledge(required=..., forbidden=..., tiers=...)."
        )
    if hasattr(given, "stated") and any(name.startswith("(") and name in str(given.stated) for name in names):
        stated_required, stated_forbidden, stated_tiers = given.stated
        given = _build(stated_required, stated_forbidden, stated_tiers, names)
    required = _rule_matrix(given.required_rules_specs, given.required_pattern_rules_specs, names)
    forbidden = _rule_matrix(given.forbidden_rules_specs, given.forbidden_pattern_rules_specs, names)
    tiers = _tiers(given, names)
    closed = np.isin(tiers, list(given.forbidden_within_tiers))
    forbidden |= (tiers[:, None] > tiers) | ((tiers[:, None] == tiers) & closed)
    np.fill_diagonal(forbidden, False)

    if (required & forbidden).any():
        cause, effect = np.argwhere(required & forbidden)[0]
        raise ValueError(
            f"The background knowledge both requires and forbids {names[cause]!r} --> {names[effect]!r}. "
            "Drop one of the two rules, or change the tiers."
        )
    precedes = ancestors(required)
    if on_cycle := [names[k] for k in np.flatnonzero(precedes.diagonal()).tolist()]:
        raise ValueError(f"The required edges form a cycle through {on_cycle}. Drop one of them.")
    return Knowledge(forbidden | precedes.T, required, tiers)


def _rule_matrix(node_rules: Iterable[Any], pattern_rules: Iterable[Any], names: Sequence[str]) -> np.ndarray:
    matrix = np.zeros((len(names), len(names)), dtype=bool)
    for cause, effect in pattern_rules:
        matrix[np.ix_(_matches(cause, names), _matches(effect, names))] = True
    np.fill_diagonal(matrix, False)
    for cause, effect in node_rules:
        matrix[_position(cause, names), _position(effect, names)] = True
    return matrix


def _tiers(given: BackgroundKnowledge, names: Sequence[str]) -> np.ndarray:
    tier_of = np.full(len(names), np.nan)
    for tier, nodes in given.tier_map.items():
        for position in (_position(node, names) for node in nodes):
            if not np.isnan(tier_of[position]):
                raise ValueError(f"The background knowledge puts {names[position]!r} in two tiers. Keep one.")
            tier_of[position] = tier
    return tier_of


def _position(node: GraphNode, names: Sequence[str]) -> int:
    if str(node.get_name()) not in names:
        raise ValueError(
            f"The background knowledge names {node.get_name()!r}, which is not a column. The columns are {list(names)}."
        )
    return names.index(str(node.get_name()))


def _matches(pattern: str, names: Sequence[str]) -> list[int]:
    """The names that match in full, so that "X1" is not X10; failing that, by their start, as in causal-learn."""
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise ValueError(f"The background knowledge's pattern {pattern!r} is not valid: {error}.") from None
    for match in (compiled.fullmatch, compiled.match):
        if found := [k for k, name in enumerate(names) if match(name)]:
            return found
    raise ValueError(f"The background knowledge's pattern {pattern!r} fits no column. The columns are {list(names)}.")
