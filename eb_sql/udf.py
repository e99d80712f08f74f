"""SciPy's beta and gamma quantiles as vectorised DuckDB functions.

Each takes the area of one tail, the two parameters, and whether that tail is the upper one. It
gives NULL where SciPy's answer cannot be confirmed, and the interval stages then use their own.
"""

from collections.abc import Callable
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from duckdb.func import FunctionNullHandling, PythonUDFType
from duckdb.sqltypes import BOOLEAN, DOUBLE
from numpy.typing import NDArray

Doubles = NDArray[np.floating[Any]]

_TOLERANCE = 5e-10


def _confirmed(x: Doubles, tail: Doubles, area: Callable[[Doubles], Doubles]) -> Doubles:
    """`x` where the points just either side of it enclose `tail`, and NaN elsewhere.

    SciPy's inverses go wrong in more places than its areas do. Ends close to the median are
    declined too, because they could cross within the tolerance.
    """
    left, right = (area(x * (1 + step)) - tail for step in (-_TOLERANCE, _TOLERANCE))
    return np.where((np.sign(left) * np.sign(right) < 0) & (tail < 0.499), x, np.nan)


def _beta(tail: Doubles, a: Doubles, b: Doubles, *, upper: bool) -> Doubles:
    from scipy import special

    inverse = special.betainccinv if upper else special.betaincinv
    area = special.betaincc if upper else special.betainc
    a = np.where(np.maximum(a, b) <= 1e12, a, np.nan)
    return _confirmed(inverse(a, b, tail), tail, lambda x: area(a, b, np.minimum(x, 1)))


def _gamma(tail: Doubles, shape: Doubles, rate: Doubles, *, upper: bool) -> Doubles:
    from scipy import special

    inverse = special.gammainccinv if upper else special.gammaincinv
    area = special.gammaincc if upper else special.gammainc
    # Beyond 4.5 standard deviations, SciPy's area is wrong as well for large shapes.
    shape = np.where(shape <= np.where(tail < 1e-5, 1e5, 1e12), shape, np.nan)
    x = _confirmed(inverse(shape, tail), tail, lambda x: area(shape, x))
    return np.where(x > 1e-300, x, np.nan) / rate


def _over_arrow(quantile: Callable[..., Doubles]) -> Callable[..., pa.Array]:
    def function(tail: pa.Array, a: pa.Array, b: pa.Array, upper: pa.Array) -> pa.Array:
        columns = (column.to_numpy(zero_copy_only=False) for column in (tail, a, b))
        with np.errstate(all="ignore"):
            x = quantile(*columns, upper=upper[0].as_py())
        return pa.array(x, mask=~np.isfinite(x))

    return function


# These live as long as the process. A database keeps calling a function after the connection that
# registered it has closed, but holds no reference to it.
_FUNCTIONS = {
    "eb_udf_beta_quantile": _over_arrow(_beta),
    "eb_udf_gamma_quantile": _over_arrow(_gamma),
}


def register(con: duckdb.DuckDBPyConnection) -> None:
    """Make the functions available on `con`. Safe to repeat."""
    query = "select function_name from duckdb_functions() where function_name like 'eb_udf_%'"
    known = {name for (name,) in con.execute(query).fetchall()}
    for name in _FUNCTIONS.keys() - known:
        try:
            _create(con, name)
        except duckdb.NotImplementedException:
            # A rollback took the function away, but the connection still counts the name as used.
            with con.cursor() as other:
                _create(other, name)


def _create(con: duckdb.DuckDBPyConnection, name: str) -> None:
    con.create_function(
        name,
        _FUNCTIONS[name],
        [DOUBLE, DOUBLE, DOUBLE, BOOLEAN],
        DOUBLE,
        type=PythonUDFType.ARROW,
        null_handling=FunctionNullHandling.SPECIAL,
    )
