"""Causal graphs of a real survey: the 1996 American National Election Study, as shipped with statsmodels."""

from contextlib import redirect_stdout

from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc
from statsmodels.datasets import anes96

import causallearn_kernels as ck  # Registers the tests "hsic" and "hscic".

NAMES = {"age": "age", "educ": "education", "income": "income", "selfLR": "ideology", "PID": "party", "vote": "vote"}
survey = anes96.load_pandas().data[list(NAMES)].rename(columns=NAMES)
array, names = survey.to_numpy(), list(survey.columns)

print("causal-learn's PC with the kernel test")
print(*pc(array, 0.05, "hscic", node_names=names, show_progress=False).G.get_graph_edges(), sep="\n")

print("\ncausal-learn's FCI with the kernel test")
with redirect_stdout(None):  # FCI prints some of its edges on the way.
    _, edges = fci(array, "hscic", node_names=names, show_progress=False)
print(*edges, sep="\n")

print("\nOne test: is the vote independent of income, given the party?")
print(ck.hscic(survey["vote"], survey["income"], survey["party"]))

# Our own searches take the DataFrame itself, and what you know.
known = ck.knowledge(tiers=[["age"], ["education"], ["income", "ideology", "party"], ["vote"]])
print(f"\n{ck.kcl(survey, background_knowledge=known)}")
print(f"\n{ck.ocd(survey, background_knowledge=known)}")
