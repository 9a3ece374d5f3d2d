"""The 95% interval of a mean."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev

# Student's t at 97.5% for 1 to 4 degrees of freedom, where the series below is too rough.
_FEW = (12.706205, 4.302653, 3.182446, 2.776445)


def _student(freedom: int) -> float:
    if freedom <= len(_FEW):
        return _FEW[freedom - 1]
    z = NormalDist().inv_cdf(0.975)
    cornish_fisher = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / freedom**power for power, term in enumerate(cornish_fisher))


def interval(values: Sequence[float]) -> list[float | None]:
    """[low, high]. One value has no interval, so both are None."""
    if len(values) < 2:
        return [None, None]
    mean, margin = fmean(values), _student(len(values) - 1) * stdev(values) / math.sqrt(len(values))
    return [mean - margin, mean + margin]
