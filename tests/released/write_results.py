"""Writes the pickles of this folder. Run it with the release in question, and the oldest pandas that it allows."""

import json
import pickle
from pathlib import Path

import causallearn_kernels as ck

if __name__ == "__main__":
    data, _ = ck.simulate("linear", graph=[("a", "c"), ("b", "c"), ("c", "d")], rows=400)
    results = {name: getattr(ck, name)(data) for name in ("pc", "fci", "kcl", "ocd")}
    results["stability"] = ck.stability(ck.pc, data, resamples=5)
    results["complete"] = ck.pc(data[["c", "d"]])
    fresh = pickle.dumps(results)
    shown = {name: [found.edges.to_csv(), str(found.G), found.to_dot()] for name, found in results.items()}
    Path("0.1-fresh.pickle").write_bytes(fresh)
    Path("0.1-used.pickle").write_bytes(pickle.dumps(results))  # Now with the cached table and graph.
    Path("0.1-shown.json").write_text(json.dumps(shown | {"bic": results["ocd"].bic}, indent=1) + "\n")
