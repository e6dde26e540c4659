"""How a simulated variable arises from its parents. Each kind of data is one function in `MECHANISMS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from causallearn_kernels.data.columns import combinations_of

# Curves for standardised inputs: monotone ones, and even ones that a correlation misses.
CURVES: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    lambda t: t,
    lambda t: np.arctan(2 * t),
    lambda t: np.logaddexp(0, 2 * t),
    lambda t: np.hypot(0.5, t),
    lambda t: np.cos(1.5 * t),
    lambda t: t * np.exp(-t * t / 3),
)
# Strictly increasing, so that they change no conditional independence.
DISTORTIONS: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    lambda t: np.exp(0.7 * t),
    lambda t: np.sinh(t),
    lambda t: special.expit(1.5 * t),
    lambda t: np.arcsinh(2 * t),
)
# The size of one parent's effect, in standard deviations of the noise.
WEIGHTS = (0.6, 1.4)


@dataclass(frozen=True)
class Setting:
    """What every variable of one simulation shares."""

    rows: int
    effect: float
    categories: int
    rng: np.random.Generator


class Variable(NamedTuple):
    """What a variable passes on to its children, and what the table shows of it."""

    cause: np.ndarray
    observed: Any


def standardise(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1.0)


def random_curve(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return standardise(CURVES[rng.integers(len(CURVES))](values))


def random_distortion(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return DISTORTIONS[rng.integers(len(DISTORTIONS))](values)


def cut_at_shares(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Levels 0, 1, ... that hold these shares of the rows."""
    return np.searchsorted(np.quantile(values, np.cumsum(shares)[:-1]), values)


def linear(parents: list[np.ndarray], setting: Setting) -> Variable:
    values = _with_noise(parents, setting)
    return Variable(values, values)


def nonlinear(parents: list[np.ndarray], setting: Setting) -> Variable:
    return linear([random_curve(parent, setting.rng) for parent in parents], setting)


def post_nonlinear(parents: list[np.ndarray], setting: Setting) -> Variable:
    inner = nonlinear(parents, setting).cause
    return Variable(inner, standardise(random_distortion(inner, setting.rng)))


def skewed(parents: list[np.ndarray], setting: Setting) -> Variable:
    """Linear, with noise that is lopsided, bounded or heavy-tailed."""
    rng, rows = setting.rng, setting.rows
    noise = [rng.chisquare(5, rows), -rng.weibull(1.4, rows), rng.beta(1.3, 1.3, rows), rng.standard_t(4, rows)]
    values = standardise(_signal(parents, setting) + standardise(noise[rng.integers(len(noise))]))
    return Variable(values, values)


def interacting(parents: list[np.ndarray], setting: Setting) -> Variable:
    """A sum of curves, of which one is strengthened or weakened by another parent."""
    terms = [random_curve(parent, setting.rng) for parent in parents]
    if len(parents) > 1:
        moderated, moderator = setting.rng.choice(len(parents), 2, replace=False)
        terms[moderated] = terms[moderated] * (0.7 + np.arctan(parents[moderator]))
    return linear(terms, setting)


def heteroscedastic(parents: list[np.ndarray], setting: Setting) -> Variable:
    """A sum of curves, with noise whose spread follows the parents too."""
    rng = setting.rng
    spread = 0.3 + 1.4 * special.expit(sum(rng.normal() * parent for parent in parents))
    signal = _signal([random_curve(parent, rng) for parent in parents], setting)
    values = standardise(signal + spread * rng.standard_normal(setting.rows))
    return Variable(values, values)


def multiplicative(parents: list[np.ndarray], setting: Setting) -> Variable:
    """A positive amount: a product of powers of the parents, times an error whose logarithm is lopsided."""
    logarithm = standardise(_signal(parents, setting) + standardise(np.log(setting.rng.weibull(3, setting.rows))))
    return Variable(logarithm, 100 * np.exp(0.6 * logarithm))


def counts(parents: list[np.ndarray], setting: Setting) -> Variable:
    """Poisson counts around a log-normal rate, of which up to a third are lost as zeros."""
    rng = setting.rng
    rate = np.exp(rng.uniform(1, 2) + 0.7 * nonlinear(parents, setting).cause.clip(-3, 3))
    values = rng.poisson(rate) * (rng.random(setting.rows) > rng.uniform(0, 1 / 3))
    return Variable(standardise(np.sqrt(values)), values)


def nominal(parents: list[np.ndarray], setting: Setting) -> Variable:
    """Labels without an order. Each combination of the parents has chances of its own."""
    cell = combinations_of(parents, setting.rows)
    pulls = setting.rng.normal(0, 1.5 * setting.effect if parents else 0.3, (cell.max() + 1, setting.categories))
    codes = np.argmax(pulls[cell] + setting.rng.gumbel(size=(setting.rows, setting.categories)), axis=1)
    return Variable(codes, pd.Categorical([f"group {code + 1}" for code in codes]))


def noisy_or(parents: list[np.ndarray], setting: Setting) -> Variable:
    """P(1 | parents) = 0.8 (1 - 0.2^(parents that are on)) + 0.2, as in Sun et al. (2007). A root is a fair coin."""
    chance = 1 - 0.8 * 0.2 ** sum(parents) if parents else 0.5
    values = setting.rng.binomial(1, chance, setting.rows)
    return Variable(values, values)


def ordinal(parents: list[np.ndarray], setting: Setting) -> Variable:
    """The probit model of OCD: each level of each parent has an N(0, effect²) effect, and the levels are balanced."""
    latent = setting.rng.standard_normal(setting.rows)
    for parent in parents:
        latent += setting.rng.normal(0, setting.effect, setting.categories)[parent]
    values = cut_at_shares(latent, np.full(setting.categories, 1 / setting.categories))
    return Variable(values, values)


def likert(parents: list[np.ndarray], setting: Setting) -> Variable:
    """A linear Gaussian trait, seen through uneven cutpoints. Children depend on the trait, not on the answer."""
    trait = _with_noise(parents, setting)
    return Variable(trait, cut_at_shares(trait, _uneven_shares(setting.categories, setting.rng)))


def mixed(parents: list[np.ndarray], setting: Setting) -> Variable:
    """A continuous, count, yes/no, ordinal or nominal variable. Children depend on what the table shows."""
    rng = setting.rng
    kind = rng.choice(["continuous", "continuous", "count", "binary", "ordinal", "nominal"])
    # A curve could map both values of a yes/no parent to the same height, and so erase its edge.
    latent = _with_noise(
        [random_curve(p, rng) if len(np.unique(p)) > setting.categories else p for p in parents], setting
    )
    if kind == "continuous":
        return Variable(latent, latent)
    if kind == "count":
        counts = rng.poisson(4 * np.logaddexp(0, 1 + 1.5 * latent))
        return Variable(standardise(counts), counts)
    count = 2 if kind == "binary" else setting.categories
    codes = cut_at_shares(latent, _uneven_shares(count, rng))
    if kind == "binary":
        return Variable(standardise(codes), codes == 1)
    if kind == "ordinal":
        return Variable(standardise(codes), pd.Categorical(codes + 1, ordered=True))
    labels = np.array([f"group {k + 1}" for k in rng.permutation(count)])
    return Variable(standardise(codes), pd.Categorical(labels[codes]))


MECHANISMS: dict[str, Callable[[list[np.ndarray], Setting], Variable]] = {
    "linear": linear,
    "nonlinear": nonlinear,
    "post-nonlinear": post_nonlinear,
    "skewed": skewed,
    "interacting": interacting,
    "heteroscedastic": heteroscedastic,
    "multiplicative": multiplicative,
    "counts": counts,
    "nominal": nominal,
    "noisy-or": noisy_or,
    "ordinal": ordinal,
    "likert": likert,
    "mixed": mixed,
}


def _with_noise(terms: list[np.ndarray], setting: Setting) -> np.ndarray:
    """A weighted sum plus Gaussian noise, standardised so that variances do not betray the causal order."""
    return standardise(_signal(terms, setting) + setting.rng.standard_normal(setting.rows))


def _signal(terms: list[np.ndarray], setting: Setting) -> np.ndarray | float:
    return setting.effect * sum(setting.rng.choice([-1, 1]) * setting.rng.uniform(*WEIGHTS) * term for term in terms)


def _uneven_shares(count: int, rng: np.random.Generator) -> np.ndarray:
    shares = rng.uniform(1, 3, count)
    return shares / shares.sum()
