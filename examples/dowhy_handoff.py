"""The range of an effect while some edges are open: body mass on the progression of diabetes, in 442 patients.

The data is that of Efron et al. (2004), as shipped with scikit-learn. Needs `pip install dowhy`.
"""

import networkx as nx
from dowhy import CausalModel
from sklearn.datasets import load_diabetes

import causallearn_kernels as ck

CAUSE, OUTCOME = "bmi", "progression"
NAMES = {"bp": "pressure", "s2": "ldl", "s3": "hdl", "s5": "triglycerides", "s6": "glucose", "target": OUTCOME}

# Total cholesterol (s1) and its ratio to HDL (s4) are left out, since the other columns all but determine them.
data = load_diabetes(as_frame=True, scaled=False).frame.drop(columns=["s1", "s4"]).rename(columns=NAMES)
baseline = [CAUSE, "pressure", "ldl", "hdl", "triglycerides", "glucose"]
found = ck.discover(data, background_knowledge=ck.knowledge(tiers=[["age", "sex"], baseline, [OUTCOME]]))
print(found.edges[["source", "kind", "target", "sign", "strength"]].round(2).to_string(index=False))

print(f"\nEffect of one unit of {CAUSE} on {OUTCOME}, for each reading of the open edges at {CAUSE}:")
effects = []
for adjusted in map(sorted, found.adjustment_sets(CAUSE, OUTCOME)):
    graph = nx.DiGraph([(CAUSE, OUTCOME), *((column, end) for column in adjusted for end in (CAUSE, OUTCOME))])
    model = CausalModel(data[list(graph)], treatment=CAUSE, outcome=OUTCOME, graph=graph)
    estimate = model.estimate_effect(model.identify_effect(), "backdoor.linear_regression", effect_modifiers=[])
    effects.append(estimate.value)
    print(f"{estimate.value:6.1f}  adjusted for {', '.join(adjusted) or 'nothing'}")
print(
    f"\nIf the graph is right and no common cause is hidden, it lies between {min(effects):.1f} and {max(effects):.1f}."
)
