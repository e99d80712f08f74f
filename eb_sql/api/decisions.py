"""Questions to ask of the result of any model."""

from typing import Any, Unpack

from eb_sql import options
from eb_sql.function import Function
from eb_sql.options import Condition


@Function
def above(result: Any, threshold: float | str, **options: Unpack[options.Segments]) -> None:
    """Add eb_prob, the probability of being above a threshold, and eb_qvalue."""


@Function
def below(result: Any, threshold: float | str, **options: Unpack[options.Segments]) -> None:
    """Add eb_prob, the probability of being below a threshold, and eb_qvalue."""


@Function
def rank(result: Any, **options: Unpack[options.Ranking]) -> None:
    """Add eb_rank, eb_expected_rank and eb_prob_top."""


@Function
def versus(result: Any, control: Condition, **options: Unpack[options.Comparing]) -> None:
    """Compare with a control: eb_prob_better, eb_diff with its interval, and eb_expected_loss."""
