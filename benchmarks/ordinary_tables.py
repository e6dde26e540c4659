"""The default test on kinds of table that users bring, beside the classical test that is made for each.

    python benchmarks/ordinary_tables.py nulls --scale 0.1 1 10
    python benchmarks/ordinary_tables.py effects --draws 400

A null should be rejected about 5% of the time. An effect has about the size that its classical test finds nine times
in ten, and ours should find it eight times. `--scale` multiplies the rows, and shrinks an effect to match.
"""

import argparse
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

import causallearn_kernels as ck
from causallearn_kernels.basis.tuning import TUNING
from causallearn_kernels.data.table import as_variables
from causallearn_kernels.independence.early_stopping import EarlyStoppingTester
from causallearn_kernels.independence.settings import read_settings


def text(codes):
    return np.char.add("level ", np.asarray(codes).astype(str))


def noisy(rng, mean, noise=1.0):
    return mean + noise * rng.normal(size=(2, len(mean)))


def coins(rng, chance):
    return rng.random((2, len(chance))) < chance


def answers(latent):
    return np.digitize(latent, [-1.7, -0.6, 0.4, 1.5])


def choices(rng, pulls):
    return text(np.argmax(pulls + rng.gumbel(size=pulls.shape), axis=1))


# Each null takes a Generator and the number of rows, and returns x, y and z.


def scale_total(rng, n):
    z = answers(0.7 * rng.normal(size=(n, 1)) + rng.normal(size=(n, 7)))
    return *answers(noisy(rng, (z - 2) @ rng.uniform(0.2, 0.6, 7))), z


def risk_score(rng, n):
    z = np.column_stack([rng.normal(size=(n, 6)), rng.random((n, 6)) < 0.3])
    return *coins(rng, expit(z @ rng.uniform(0.7, 1.5, 12) - 3)), z


def curved_risk(rng, n):
    z = rng.normal(size=(n, 5))
    return *coins(rng, expit(2 * (np.abs(z) - 0.8).sum(axis=1) + z[:, 0])), z


def brand_choice(rng, n):
    z = rng.normal(size=(n, 6))
    pulls = z @ rng.normal(size=(6, 4))
    return choices(rng, pulls), choices(rng, pulls), z


def visits(rng, n):
    z = rng.normal(size=(n, 6))
    return *rng.poisson(np.exp(0.4 * z.sum(axis=1)), (2, n)), z


def wave_of_an_index(rng, n):
    z = rng.normal(size=(n, 5))
    return *noisy(rng, np.sin(z @ rng.choice([-0.9, 0.9], 5) + rng.uniform(0, 3)), 0.5), z


def spread_of_an_index(rng, n):
    z = rng.normal(size=(n, 6))
    return *(np.exp(0.3 * z.sum(axis=1)) * rng.normal(size=(2, n))), z


def school_slopes(rng, n):
    school, hours, age = rng.integers(30, size=n), rng.gamma(4, size=n), rng.normal(size=n)
    mean = rng.normal(size=30)[school] + 0.5 * rng.normal(size=30)[school] * (hours - 4) + age
    return *noisy(rng, mean), pd.DataFrame({"school": text(school), "hours": hours, "age": age})


def clinic_response(rng, n):
    clinic, dose = rng.integers(25, size=n), rng.integers(4, size=n)
    return *coins(rng, expit(1.5 * rng.normal(size=25)[clinic] * (dose - 1.5))), np.column_stack([clinic, dose])


def region_by_trade(rng, n):
    region, trade, age = rng.integers(12, size=n), rng.integers(9, size=n), rng.normal(size=n)
    mean = rng.normal(size=(12, 9))[region, trade] + age
    return *noisy(rng, mean), pd.DataFrame({"region": text(region), "trade": text(trade), "age": age})


def matched_sets(rng, n):
    group = np.arange(n) // max(3, n // 500)
    return *noisy(rng, 2 * rng.normal(size=n)[group]), text(group)


def tax_brackets(rng, n):
    z = np.column_stack([np.exp(rng.normal(size=n)), rng.normal(size=n)])
    return *noisy(rng, 2.0 * np.digitize(z[:, 0], [0.5, 1.2, 3]) + z[:, 1], 0.7), z


def eligible_window(rng, n):
    z = rng.uniform(size=n)
    return *coins(rng, np.where(np.abs(z - 0.4) < 0.08, 0.9, 0.03)), z


def two_conditions(rng, n):
    z = rng.normal(size=(n, 2))
    return *coins(rng, np.where((z > [0.3, -0.2]).all(axis=1), 0.9, 0.1)), z


def pass_mark(rng, n):
    z = rng.normal(size=(n, 3))
    return *coins(rng, np.where(z.sum(axis=1) > 0.5, 0.92, 0.08)), z


def asked_above_an_age(rng, n):
    z = rng.uniform(10, 80, n)
    return *np.where(z > 40, rng.choice(["yes", "no"], (2, n)), "not asked"), z


def weekends(rng, n):
    day = rng.uniform(0, 140, n)
    return *noisy(rng, 2.0 * (day % 7 > 5) + day / 70), day


def two_cycles(rng, n):
    z = rng.uniform(size=(n, 2))
    return *noisy(rng, np.cos(70 * z[:, 0]) + 0.7 * np.sin(190 * z[:, 0]) + z[:, 1]), z


def drift(rng, n):
    walk = np.cumsum(rng.normal(size=n)) * 10 / n**0.5
    return *noisy(rng, walk), np.arange(n)


def rare_by_age(rng, n):
    z = rng.normal(size=n)
    return *coins(rng, expit(1.5 * z - 5)), z


def rare_pair(rng, n):
    return *coins(rng, np.full(n, rng.uniform(4, 25) / n)), None


def rare_labels(rng, n):
    shares = 1 / np.arange(1, 61) ** 1.3
    return *text(rng.choice(60, (2, n), p=shares / shares.sum())), None


def labels_by_region(rng, n):
    region = rng.integers(6, size=n)
    pulls = 2 * rng.normal(size=(6, 15))[region]
    return choices(rng, pulls), choices(rng, pulls), text(region)


def close_ratings(rng, n):
    z = rng.normal(size=(n, 2))
    return *np.digitize(noisy(rng, 2 * z[:, 0], 0.7), np.arange(-3.5, 4)), np.column_stack([z[:, 0], z[:, 1] > 0])


def moderated_mean(rng, n):
    z = rng.normal(size=(n, 3))
    return *noisy(rng, z[:, 0] * z[:, 1] + np.tanh(z[:, 1]) * z[:, 2], 0.7), z


def sum_of_incomes(rng, n):
    z = np.exp(rng.normal(size=(n, 3)))
    return *noisy(rng, z.sum(axis=1), 0.3), z


def spending(rng, n):
    z = rng.normal(size=(n, 2))
    return *np.maximum(noisy(rng, z.sum(axis=1) - 1), 0), z


def few_rows_given_two(rng, n):
    z = rng.normal(size=(n, 2))
    return *noisy(rng, z.sum(axis=1)), z


NULLS = {
    scale_total: 1000, risk_score: 800, curved_risk: 1000, brand_choice: 1000, visits: 800, wave_of_an_index: 800,
    spread_of_an_index: 1000, school_slopes: 1000, clinic_response: 1000, region_by_trade: 1500, matched_sets: 600,
    tax_brackets: 2000, eligible_window: 1500, two_conditions: 1000, pass_mark: 1000, asked_above_an_age: 1000,
    weekends: 1500, two_cycles: 1500, drift: 1000, rare_by_age: 2000, rare_pair: 1000, rare_labels: 500,
    labels_by_region: 600, close_ratings: 800, moderated_mean: 500, sum_of_incomes: 500,
    spending: 1000, few_rows_given_two: 30,
}  # fmt: skip


def pearson(x, y, z):
    design = np.column_stack([np.ones(len(x)), np.empty((len(x), 0)) if z is None else z])
    left = [v - design @ np.linalg.lstsq(design, v.astype(float))[0] for v in (x, y)]
    r, df = np.corrcoef(left)[0, 1], len(x) - design.shape[1] - 1
    return stats.f.sf(df * r * r / (1 - r * r), 1, df)


def chi_square(x, y, z):
    strata = np.zeros(len(x)) if z is None else np.unique(z, axis=0, return_inverse=True)[1].ravel()
    tables = [stats.contingency.crosstab(x[strata == s], y[strata == s]).count for s in np.unique(strata)]
    results = [stats.chi2_contingency(table, correction=False) for table in tables]
    return stats.chi2.sf(sum(result.statistic for result in results), sum(result.dof for result in results))


def fisher(x, y, z):
    return stats.fisher_exact(np.bincount(2 * x + y, minlength=4).reshape(2, 2)).pvalue


def anova(x, y, z):
    return stats.f_oneway(*(y[x == level] for level in np.unique(x))).pvalue


# Each effect also takes its size, which is 1 at the rows listed below.


def correlation(rng, n, size):
    x, noise = rng.normal(size=(2, n))
    return x, 0.68 * size * x + noise, None


def partial_correlation(rng, n, size):
    z, (a, b) = rng.normal(size=(n, 3)), rng.normal(size=(2, n))
    return z.sum(axis=1) + a, z[:, 0] - z[:, 2] + b + 0.46 * size * a, z


def many_covariates(rng, n, size):
    z, (a, b) = rng.normal(size=(n, 10)), rng.normal(size=(2, n))
    return 0.3 * z.sum(axis=1) + a, 0.3 * z.sum(axis=1) + b + 0.19 * size * a, z


def two_groups(rng, n, size):
    x = rng.random(n) < 0.5
    return x, 1.05 * size * x + rng.normal(size=n), None


def adjusted_ratings(rng, n, size):
    z, (a, b) = answers(rng.normal(size=(n, 3))), rng.normal(size=(2, n))
    return answers(0.3 * z.sum(axis=1) - 1.8 + a), answers(0.3 * z.sum(axis=1) - 1.8 + b + 0.17 * size * a), z


def small_trial(rng, n, size):
    x = np.arange(n) % 2
    return x, rng.random(n) < 0.5 + 0.23 * size * (2 * x - 1), None


def side_effect(rng, n, size):
    x = rng.random(n) < 0.02
    return x, rng.random(n) < 0.005 + 0.09 * size * x, None


def curved_dose(rng, n, size):
    z, a, b = rng.normal(size=(3, n))
    return 2 * z + a, z + b + 0.5 * size * np.cos(2 * z + a), z


def income_and_savings(rng, n, size):
    z, (a, b) = np.exp(rng.normal(size=(n, 3))), 0.1 * rng.normal(size=(2, n))
    return z.sum(axis=1) + a, z.sum(axis=1) + b + 0.18 * size * a, z


def reversing_slope(rng, n, size):
    z, (a, b) = rng.normal(size=(n, 2)), rng.normal(size=(2, n))
    return z[:, 0] + a, z[:, 1] + b + 0.25 * size * a * z[:, 0] * z[:, 1], z


def _table(rng, n, shape, strength, strata=1):
    """Uniform margins within each stratum, with a random pattern of association whose chi-square is `strength`."""
    pattern = rng.normal(size=(strata, *shape))
    pattern -= pattern.mean(axis=1, keepdims=True)
    pattern -= pattern.mean(axis=2, keepdims=True)
    chances = np.maximum(1 + pattern / pattern.std() * (strength / n) ** 0.5, 0)
    z, x, y = np.unravel_index(rng.choice(chances.size, n, p=chances.ravel() / chances.sum()), chances.shape)
    return x, y, z


def coded_table(rng, n, size):
    return *_table(rng, n, (5, 4), 22)[:2], None


def labelled_table(rng, n, size):
    return *text(_table(rng, n, (40, 30), 155)[:2]), None


def table_by_stratum(rng, n, size):
    x, y, z = _table(rng, n, (3, 3), 39, strata=12)
    return x, y, np.column_stack([z % 3, z // 3])


def effect_by_site(rng, n, size):
    x, y, z = _table(rng, n, (2, 2), 33, strata=30)
    return x, y, text(z)


def group_means(rng, n, size):
    x = rng.integers(20, size=n)
    return text(x), 0.21 * size * stats.zscore(rng.normal(size=20))[x] + rng.normal(size=n), None


def coded_group_means(rng, n, size):
    x = rng.integers(10, size=n)
    return x, 0.26 * size * stats.zscore(rng.normal(size=10))[x] + rng.normal(size=n), None


def many_codes(rng, n, size):
    return *_table(rng, n, (24, 20), 100)[:2], None


EFFECTS = {
    correlation: (28, pearson), partial_correlation: (60, pearson), many_covariates: (300, pearson),
    two_groups: (40, pearson), adjusted_ratings: (500, pearson), small_trial: (44, chi_square),
    side_effect: (2500, fisher), coded_table: (300, chi_square), labelled_table: (6000, chi_square),
    table_by_stratum: (1000, chi_square), effect_by_site: (1200, chi_square), group_means: (600, anova),
    coded_group_means: (300, anova), many_codes: (3000, chi_square), curved_dose: (500,), reversing_slope: (500,),
    income_and_savings: (500,),
}  # fmt: skip
FEWEST_ROWS = 20


def samples(kind, draws, scale=1.0, seed=0):
    """Draws of x, y and z. There are none if `scale` leaves too few rows."""
    rows = int(scale * (NULLS[kind] if kind in NULLS else EFFECTS[kind][0]))
    size = () if kind in NULLS else (scale**-0.5,)
    return (kind(np.random.default_rng([seed, draw]), rows, *size) for draw in range(draws * (rows >= FEWEST_ROWS)))


def ours(x, y, z):
    return ck.hscic(x, y, z).pvalue


def in_a_search(x, y, z, tuning=TUNING):
    table, groups = as_variables(x=x, y=y, **({} if z is None else {"z": z}))
    tester = EarlyStoppingTester(table, replace(read_settings(), tuning=tuning))
    return tester.pvalue(*map(tuple, [*groups, []][:3]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=["nulls", "effects"], help="nulls, effects, or single kinds")
    parser.add_argument("--scale", type=float, nargs="+", default=[1.0])
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--search", action="store_true", help="run the test as a search does, with its shortcuts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help="only check that the script runs")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"{'Rejections at 0.05, by scale':30}", *(f"{scale:<12}" for scale in args.scale))
    for kind in (*NULLS, *EFFECTS):
        if {kind.__name__, "nulls" if kind in NULLS else "effects"} & set(args.names):
            tests, cells = [in_a_search if args.search else ours, *EFFECTS.get(kind, ())[1:]], []
            for scale in args.scale:
                drawn = samples(kind, 1 if args.quick else args.draws, scale, args.seed)
                rejected = np.array([[test(*sample) <= 0.05 for test in tests] for sample in drawn])
                cells.append(" of ".join(f"{column.mean():.2f}" for column in rejected.T))
            print(f"{kind.__name__:30}", *(f"{cell:12}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
