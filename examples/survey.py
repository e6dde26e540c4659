"""From a survey to a picture: background knowledge, KCL, OCD, and how often each edge comes back in subsamples.

python examples/survey.py                      # the 1996 American National Election Study, from statsmodels
python examples/survey.py poll.csv --first age sex --nominal region --picture poll.pdf
"""

import argparse
import sys
from itertools import chain

import pandas as pd

import causallearn_kernels as ck

# Survey items mostly depend on each other. Beyond this many, conditioning on every set takes very long.
WIDE_TABLE = 15
ELECTION_COLUMNS = {
    "age": "age",
    "educ": "education",
    "income": "income",
    "TVnews": "TV news",
    "selfLR": "own left-right position",
    "ClinLR": "Clinton's position",
    "DoleLR": "Dole's position",
    "PID": "party identification",
    "vote": "vote",
}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("csv", nargs="?", help="a table with one row per respondent")
    columns = {"nargs": "+", "default": [], "metavar": "COLUMN"}
    parser.add_argument("--first", **columns, action="append", help="columns that come first; repeat for a next tier")
    parser.add_argument("--last", **columns, help="columns that cause no other, such as the outcome")
    parser.add_argument("--nominal", **columns, help="columns whose numbers are codes without an order")
    parser.add_argument("--drop", **columns, help="columns to leave out, such as an ID")
    parser.add_argument("--levels", nargs="+", metavar="LABEL", help="the labels of a text scale, lowest first")
    parser.add_argument("--resamples", type=int, default=20, help="subsamples; 100 give finer support (default: 20)")
    parser.add_argument("--max-k", type=int, help="the largest conditioning set (default: 2 on a wide table)")
    parser.add_argument("--n-jobs", type=int, default=1, help="processes to use; -1 is one per core")
    parser.add_argument("--picture", default="survey.png", help="a .png, .svg or .pdf file (default: survey.png)")
    reading = parser.add_argument_group("options of pandas.read_csv")
    reading.add_argument("--sep", default=",")
    reading.add_argument("--decimal", default=".")
    reading.add_argument("--thousands")
    reading.add_argument("--encoding")
    reading.add_argument("--skiprows", type=int)
    reading.add_argument("--index-col", type=int)
    reading.add_argument("--na-values", nargs="+")
    return parser.parse_args()


def read_survey(arguments):
    if arguments.csv is None:
        from statsmodels.datasets import anes96

        arguments.first, arguments.last = arguments.first or [["age"], ["education"]], arguments.last or ["vote"]
        return anes96.load_pandas().data[list(ELECTION_COLUMNS)].rename(columns=ELECTION_COLUMNS)
    reading = ("sep", "decimal", "thousands", "encoding", "skiprows", "index_col", "na_values")
    return pd.read_csv(arguments.csv, **{option: getattr(arguments, option) for option in reading})


def analyse(data, arguments):
    placed = [*chain(*arguments.first), *arguments.last]
    if unknown := {*placed, *arguments.drop, *arguments.nominal} - set(data):
        raise ValueError(f"There is no column {min(unknown)!r}. The columns are {list(data)}.")
    data = data.drop(columns=arguments.drop)
    tiers = [*arguments.first, [name for name in data if name not in placed], arguments.last]
    scale = arguments.levels or []
    on_scale = [name for name in data if scale and data[name].dropna().isin(scale).all()]

    def options(columns):
        return {
            "background_knowledge": ck.knowledge(tiers=[[name for name in tier if name in columns] for tier in tiers]),
            "types": {name: "nominal" for name in arguments.nominal if name in columns},
            "levels": {name: scale for name in on_scale if name in columns},
        }

    max_k = arguments.max_k
    if max_k is None and data.shape[1] > WIDE_TABLE:
        max_k = 2
        print(f"With {data.shape[1]} columns, KCL conditions on two at a time. --max-k allows more, and takes longer.")
    kernel_options = {"max_k": max_k, "n_jobs": arguments.n_jobs, **options(data.columns)}
    kernel = ck.kcl(data, **kernel_options)
    print("Columns:", ", ".join(f"{name} ({kind})" for name, kind in kernel.types.items()))
    print(f"\n{kernel}")

    # OCD needs an order of each column's levels, and any two levels have one.
    unordered = [name for name, kind in kernel.types.items() if kind == "nominal" and data[name].nunique() > 2]
    if unordered:
        print(f"\nOCD leaves out {unordered}, whose levels have no order. For a text scale, give --levels.")
    ordered = data.drop(columns=unordered)
    if ordered.shape[1] > 1:
        print(f"\n{ck.ocd(ordered, **options(ordered.columns))}")

    stable = ck.stability(ck.kcl, data, resamples=arguments.resamples, **kernel_options)
    print(f"\n{stable}")
    stable.draw(arguments.picture, label="support")
    print(f"\nThe stable graph is in {arguments.picture}. An edge's label is the share of subsamples that found it.")


if __name__ == "__main__":
    arguments = parse_arguments()
    try:
        analyse(read_survey(arguments), arguments)
    except pd.errors.ParserError as error:
        sys.exit(f"{str(error).strip()}. Give the separator with --sep, or skip rows above the header with --skiprows.")
    except (OSError, ValueError, TypeError) as error:
        sys.exit(f"{error} (--help lists this script's options for reading, dropping and typing columns.)")
