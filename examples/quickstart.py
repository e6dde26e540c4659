"""A first causal graph of a real survey, the 1996 American National Election Study. Saves quickstart.png."""

from causallearn.search.ConstraintBased.PC import pc
from statsmodels.datasets import anes96

import causallearn_kernels as ck  # Registers the tests "hsic" and "hscic" with causal-learn.

NAMES = {"age": "age", "educ": "education", "income": "income", "selfLR": "ideology", "PID": "party", "vote": "vote"}
survey = anes96.load_pandas().data[list(NAMES)].rename(columns=NAMES)

# Data alone seldom tells which way an edge points, so say what you know: nothing causes an earlier tier.
known = ck.knowledge(tiers=[["age"], ["education"], ["income", "ideology", "party"], ["vote"]])

print("One test: is the vote independent of income, given the party?")
print(ck.hscic(survey["vote"], survey["income"], survey["party"]))

print("\nThat test inside causal-learn's own PC")
graph = pc(survey.to_numpy(), 0.05, "hscic", background_knowledge=known, node_names=list(survey), show_progress=False)
print(*graph.G.get_graph_edges(), sep="\n")

print("\nOne call for any table. It shows an arrow only where it is firm, and says how each edge acts.")
found = ck.discover(survey, background_knowledge=known)
print(found.edges[["source", "kind", "target", "sign", "strength", "decided_by"]].round(2).to_string(index=False))

found.draw("quickstart.png")
print("\nThe picture is in quickstart.png.")
