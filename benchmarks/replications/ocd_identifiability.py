"""The 3 x 3 table of the OCD talk: multinomial models tie and ordinal ones do not. Then accuracy as the rows grow."""

import argparse

import numpy as np
import pandas as pd

import causallearn_kernels as ck

# P(X, Y) as on the slide, with a row for each level of Y.
JOINT = np.array([[0.040, 0.210, 0.080], [0.085, 0.035, 0.170], [0.125, 0.005, 0.250]])
POPULATION = 100_000


def rows_of(counts):
    y, x = np.divmod(np.repeat(np.arange(9), counts.ravel()), 3)
    return pd.DataFrame({"x": x, "y": y})


def multinomial_log_likelihood(data, cause, effect):
    marginal = data.groupby(cause)[effect].transform("size") / len(data)
    conditional = data.groupby([cause, effect])[effect].transform("size") / len(data) / marginal
    return np.log(marginal).sum() + np.log(conditional).sum()


def compare_models():
    data = rows_of(np.rint(JOINT * POPULATION).astype(int))
    score = ck.OCDScore(data)
    print(f"Log-likelihood of {POPULATION:,} rows in the table's proportions")
    for cause, effect in ("xy", "yx"):
        ordinal = score.fit(cause).log_likelihood + score.fit(effect, [cause]).log_likelihood
        multinomial = multinomial_log_likelihood(data, cause, effect)
        print(f"{cause} -> {effect}: multinomial {multinomial:.1f}, ordinal {ordinal:.1f}")


def accuracy(tables):
    found = [ck.ocd_pair(data.x, data.y) for data in tables]
    return {
        "sign right": np.mean([pair.evidence > 0 for pair in found]),
        "firm, right": np.mean([pair.direction == "-->" for pair in found]),
        "firm, wrong": np.mean([pair.direction == "<--" for pair in found]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=300)
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    draws, sizes = (5, [100]) if args.quick else (args.draws, [50, 100, 300, 1000, 10_000])
    rng = np.random.default_rng(0)

    compare_models()
    sources = {
        "the table": lambda rows: rows_of(rng.multinomial(rows, JOINT.ravel())),
        "five levels, N(0, 1) effects": lambda rows: ck.simulate("ordinal", graph=["xy"], rows=rows, rng=rng)[0],
    }
    for name, draw in sources.items():
        table = pd.DataFrame({rows: accuracy(draw(rows) for _ in range(draws)) for rows in sizes})
        print(f"\nSamples from {name}, by rows\n{table.round(2).to_string()}")


if __name__ == "__main__":
    main()
