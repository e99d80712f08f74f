"""Units shrink toward their parent, and parents toward the whole."""

from typing import Any, Unpack

from eb_sql import options
from eb_sql.function import Function
from eb_sql.options import Columns


@Function
def rate_nested(
    source: Any,
    successes: str,
    trials: str,
    parent: Columns,
    **options: Unpack[options.CountingNested],
) -> None:
    """Shrink rates toward their parent's, and parents toward the whole."""


@Function
def count_nested(
    source: Any,
    events: str,
    exposure: str,
    parent: Columns,
    **options: Unpack[options.CountingNested],
) -> None:
    """Shrink event rates toward their parent's, and parents toward the whole."""


@Function
def mean_nested(
    source: Any,
    mean: str,
    n: str,
    variance: str,
    parent: Columns,
    **options: Unpack[options.MeanNested],
) -> None:
    """Shrink means toward their parent's, and parents toward the whole."""


@Function
def effect_nested(
    source: Any, estimate: str, se: str, parent: Columns, **options: Unpack[options.EffectNested]
) -> None:
    """Shrink effects toward their parent's, and parents toward the whole."""
