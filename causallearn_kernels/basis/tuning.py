"""The numbers that trade the default test's level, power and time against each other.

`benchmarks/ablation.py` switches each mechanism off through this object and measures what that costs. What defines a
single column's functions, which the scores share, and mere caps on memory stand beside their code.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # The basis of Z. More functions leave less confounding behind, and cost time.
    shared_detail: float = 0.78  # Beside other columns, one brings this share of the functions that it brings alone.
    own_functions: int = 150  # Continuous columns share about this many, though each keeps its smooth ones.
    products: float = 1.0  # Products of functions, per further column and root of the rows.
    max_products: int = 240
    own_share: float = 0.25  # Of the rows, the most that the columns' own functions may use up...
    basis_share: float = 0.5  # ...and the whole basis.
    smoother_share: float = 0.4  # Of the own functions, and of the products, this share forms a tier of its own.
    tier_margin: float = 1.75  # Standard deviations by which a tier must explain more than noise would.

    # Refinement. Wider margins add power, speed and false rejections.
    refine_below: float = 0.1  # A larger p-value stands without refinement.
    refinement_margin: float = 3.0  # Standard deviations by which a finding must exceed chance.
    tolerated_bias: float = 0.5  # In a t-statistic. An index or grouping that could add less is left out.
    rounds: int = 8
    searched: int = 4  # A variable's first two features are searched, or up to this many contrasts.
    new_axes: int = 4  # At most so many cycles and indices are fitted.
    groups: bool = True
    many_levels: int = 8  # A column with fewer has its products with the others in the basis.
    slopes: int = 8  # So many are tried in each grouping...
    slope_rows: int = 10  # ...and in the strata of several columns only if these hold so many rows on average.
    single_index: bool = True
    many_columns: int = 4  # With fewer numeric columns, the basis holds a function of an index without a trend.
    index_steps: int = 4  # An index is improved so often, or until it moves by less than `index_settled`.
    index_settled: float = 0.05
    cycles: bool = True
    steps: bool = True
    clear_curve: float = 25.0  # Where curves explain this much more than chance, the margin for a step shrinks...
    short_rows: int = 600  # ...in proportion to the rows, below this many.
    splines: bool = True

    # The features of a continuous variable.
    centring: bool = True  # Take features of what Z leaves of it.
    raw_advantage: float = 0.9  # The raw scale replaces the warped one if it leaves less than this share as much.
    heavy_atom: float = 0.2  # With this share of the rows at one value, centring would make them a function of Z.

    # Shares of the level, relative to the product of the two first features.
    order_shares: tuple[float, ...] = (1.0, 0.14, 0.035, 0.02, 0.015, 0.008, 0.008, 0.004)
    direct_share: float = 0.015  # For each feature of the variable itself.
    modifier_shares: tuple[float, float] = (0.13, 0.04)  # For all products with a trend of Z, and with a curve.
    table_share: float = 0.9  # For the sum over all contrasts, and again for the sum within exact strata.
    strata_share: float = 0.25  # For the sum within strata, if anything is continuous.
    code_share: float = 0.6  # For the sum over numbers read as labels...
    filled: float = 2.0  # ...if each pair of values is expected this often, or beside a continuous column twice that.
    beside_table: float = 0.3  # Single products keep this much of their shares where there is such a sum.

    # The null distributions.
    spread: bool = True
    least_spread: float = 0.25  # A fitted variance is at least this share of what constant spreads would give.
    skewness: bool = True
    sandwich: bool = True

    # Shortcuts in a search.
    decisive: float = 1e-6  # A bound below this settles a test. It is the most that a look adds to the level.
    clear: float = 1e-3  # This spares the refinement given one column, along which neighbours share all that is missed.
    neighbour_share: float = 0.25  # Neither holds if neighbours in Z show this share of the dependence.
    first_rows: int = 1000  # Subsamples start at this size...
    growth: int = 5  # ...and each, like the table, is at least this many times the one before.


TUNING = Tuning()
