"""KCL, PC and FCI on the smoking and Montana data, side by side. Saves smoking.png and montana.png."""

import argparse
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import causallearn_kernels as ck

SEARCHES = {"KCL": ck.kcl, "KCL, literal": partial(ck.kcl, literal=True), "PC": ck.pc, "FCI": ck.fci}
# The poll codes these categories as numbers.
TYPES = {"smoking": None, "montana": {"AREA": "nominal", "POL": "nominal"}}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", type=Path, help="a folder with smoking/data.csv and montana/data.csv")
    source.add_argument("--quick", action="store_true", help="only check that the script runs, on simulated data")
    args = parser.parse_args()

    for name, types in TYPES.items():
        if args.quick:
            data, _ = ck.simulate("likert", graph=[("AREA", "INC"), ("POL", "INC")], rows=100)
        else:
            data = pd.read_csv(args.data / name / "data.csv")
        figure, panels = plt.subplots(2, 2, figsize=(9, 6.5), layout="constrained")
        for (title, search), panel in zip(SEARCHES.items(), panels.flat, strict=True):
            found = search(data, types=types)
            print(f"\n{name}, {found}")
            found.draw(ax=panel)
            panel.set_title(title, fontweight="bold", fontsize="x-large")
        figure.get_layout_engine().set(wspace=0.15, hspace=0.15)
        figure.savefig(f"{name}.png", dpi=90)


if __name__ == "__main__":
    main()
