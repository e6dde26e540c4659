"""Every number that trades the default test's level, power and time against each other.

`benchmarks/ablation.py` switches each mechanism off through this object and measures what that costs.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # The basis of Z. More functions leave less confounding behind, and cost time.
    shared_detail: float = 0.78  # Beside other columns, one brings this share of the functions that it brings alone.
    own_functions: int = 150  # Continuous columns share about this many, though each keeps its smooth ones.
    products: float = 1.0  # Products of functions, per further column and root of the rows.
    max_products: int = 240
    own_share: float = 0.35  # Of the rows, the most that the columns' own functions may use up...
    basis_share: float = 0.5  # ...and the whole basis.

    # Choosing what to regress on. Wider margins add power and false rejections.
    tier_margin: float = 1.5  # Standard deviations by which a tier must explain more than noise would.
    refinement_margin: float = 3.0  # The same for a refinement.
    tolerated_bias: float = 0.5  # In a t-statistic. Slopes by group are fitted if leaving them could add more.
    refine_below: float = 0.1  # A larger p-value stands without refinement.
    neighbour_share: float = 0.25  # In a search, so does a tiny one if neighbours in Z show less of it than this.
    rounds: int = 8
    groups: bool = True
    single_index: bool = True
    cycles: bool = True
    steps: bool = True
    splines: bool = True

    # The features of a continuous variable.
    centring: bool = True  # Take features of what Z leaves of it.
    shrinkage: float = 6.0  # There, a coordinate is halved when its square is this many noise variances.
    raw_advantage: float = 0.9  # The raw scale replaces the warped one if it leaves less than this share as much.
    heavy_atom: float = 0.2  # With this share of the rows at one value, centring would make them a function of Z.

    # Shares of the level, relative to the product of the two first features.
    order_shares: tuple[float, ...] = (1.0, 0.14, 0.035, 0.02, 0.015, 0.008, 0.008, 0.004)
    direct_share: float = 0.015  # For each feature of the variable itself.
    modifier_shares: tuple[float, float] = (0.13, 0.04)  # For all products with a trend of Z, and with a curve.
    table_share: float = 0.9  # For the sum over all contrasts, and again for the sum within exact strata.
    strata_share: float = 0.25  # For the sum within strata, if anything is continuous.
    code_share: float = 0.6  # For the sum over numbers read as labels.
    beside_table: float = 0.3  # Single products keep this much of their shares where there is such a sum.

    # The null distributions.
    spread: bool = True
    skewness: bool = True
    sandwich: bool = True


TUNING = Tuning()
