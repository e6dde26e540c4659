"""From a survey to a picture: background knowledge, ck.discover, and how often each edge comes back in subsamples.

python examples/survey.py                      # the 1996 American National Election Study, from statsmodels
python examples/survey.py poll.csv --first age sex --nominal region --picture poll.pdf
"""

import argparse
import sys
from itertools import chain

import pandas as pd

import causallearn_kernels as ck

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
    options = {option: getattr(arguments, option) for option in reading}
    return pd.read_csv(arguments.csv, skipinitialspace=True, **options).rename(columns=str.strip)


def analyse(data, arguments):
    placed = [*chain(*arguments.first), *arguments.last]
    if unknown := {*placed, *arguments.drop, *arguments.nominal} - set(data):
        raise ValueError(f"There is no column {min(unknown)!r}. The columns are {list(data)}.")
    data = data.drop(columns=arguments.drop)
    tiers = [
        *arguments.first,
        [name for name in data if name not in placed and data[name].notna().any()],
        arguments.last,
    ]
    scale = arguments.levels or []
    on_scale = [name for name in data if scale and data[name].dropna().isin(scale).all()]
    options = {
        "background_knowledge": ck.knowledge(tiers=[[name for name in tier if name in data] for tier in tiers]),
        "types": {name: "nominal" for name in arguments.nominal if name in data},
        "levels": dict.fromkeys(on_scale, scale),
    }

    found = ck.discover(data, **options)
    print("Columns:", ", ".join(f"{name} ({kind})" for name, kind in found.types.items()))
    print(f"\n{found}")

    stable = ck.stability(ck.discover, data, resamples=arguments.resamples, n_jobs=arguments.n_jobs, **options)
    print(f"\n{stable}")
    stable.draw(arguments.picture)
    print(f"\nThe edges that most subsamples found are in {arguments.picture}.")


if __name__ == "__main__":
    arguments = parse_arguments()
    try:
        analyse(read_survey(arguments), arguments)
    except pd.errors.ParserError as error:
        sys.exit(f"{str(error).strip()}. Give the separator with --sep, or skip rows above the header with --skiprows.")
    except (OSError, ValueError, TypeError) as error:
        sys.exit(f"{error} (--help lists this script's options for reading, dropping and typing columns.)")
