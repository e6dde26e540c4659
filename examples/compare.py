"""Our searches beside causal-learn's, on simulated nonlinear networks. Saves comparison.png."""

from functools import partial

from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.FCMBased.lingam import DirectLiNGAM
from causallearn.search.ScoreBased.GES import ges

import causallearn_kernels as ck

methods = {
    "discover": ck.discover,
    "KCL": ck.kcl,
    "PC, HSCIC": ck.pc,
    "OCD": ck.ocd,
    "PC, Fisher-z": partial(pc, indep_test="fisherz"),
    "GES, BIC": ges,
    "LiNGAM": lambda data: DirectLiNGAM().fit(data),
}
problems = {seed: ck.simulate("nonlinear", nodes=7, edges=8, rows=500, rng=seed) for seed in range(8)}

results = ck.compare(methods, problems)
print(ck.summarise(results).round(2).to_string())
ck.plot_comparison(results).savefig("comparison.png", dpi=150)
