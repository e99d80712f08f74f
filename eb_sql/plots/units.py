"""The numbers behind the plots: a result's columns, and what its model expects of them."""

from functools import cache, cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eb_sql import frames, sources
from eb_sql.call import RESULT_COLUMNS
from eb_sql.errors import Error, plain_errors
from eb_sql.files import File, reading
from eb_sql.names import position
from eb_sql.options import Columns, Role
from eb_sql.templates import Macros

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Priors = dict[str, Floats]

_BELIEF = ("m", "sd", "size", "noise")


class Units:
    """A result, of any kind of table. `size` names its trials, exposure, n or se."""

    def __init__(
        self,
        result: Any,
        size: str | None = None,
        per: Columns | None = None,
        label: Columns | None = None,
    ) -> None:
        self.size, self.per, self._label = size, _listed(per), _listed(label)
        if isinstance(source := sources.identify(result, None), File):
            numbers = [*_listed(size), "eb_estimate", "eb_low", "eb_high"]
            uses: dict[str, Role] = {**RESULT_COLUMNS, **dict.fromkeys(numbers, "number")}
            source = reading.read(source, uses)
        elif hasattr(source, "to_arrow_table"):
            source = frames.to_arrow(source)
        elif any(getattr(getattr(source, "index", None), "names", [])):
            self._label = self._label or [str(name) for name in source.index.names if name]
        self._frame = frames.frame_of(source)
        self.names = self._frame.names
        families = self.column("eb_family").cast(pa.string()).unique().to_pylist()
        if len(families) > 1:
            raise Error("plot the results of one family at a time.")
        self.family: str = families[0] if families else ""

    def column(self, name: str) -> Any:
        return self._frame.column(position(name, self.names))

    def numbers(self, name: str) -> Floats:
        """A column, with NaN for NULL."""
        try:
            column = self.column(name).cast(pa.float64(), safe=False)
        except pa.ArrowException:
            raise Error(f"column {name!r} must hold numbers.") from None
        return np.asarray(column.to_numpy(zero_copy_only=False))

    @cached_property
    def label(self) -> list[str]:
        """The columns that name a unit: as asked, or else the most varied of the text columns."""
        if self._label:
            return self._label
        scores = {
            name: _naming_score(name, self._frame.column(index)[:1000].to_pylist())
            for index, name in enumerate(self.names)
            if not name.startswith("eb_") and self.names.count(name) == 1
        }
        return sorted(
            (name for name in scores if scores[name] > 0.4), key=lambda name: -scores[name]
        )[:1]

    def labels(self, rows: Rows) -> list[str]:
        """What to call the units in these rows."""
        columns = [pc.take(self.column(name), rows).to_pylist() for name in self.label]
        if not columns:
            return [f"row {row + 1}" for row in rows]
        parts = zip(*columns, strict=True)
        return [" / ".join("(none)" if v is None else str(v) for v in part) for part in parts]

    def extremes(self, count: int, *, ascending: bool) -> Rows:
        """The rows with the highest estimates, or the lowest, among units with data."""
        rows = np.flatnonzero(~np.isnan(self.numbers("eb_raw")))
        values = self.numbers("eb_estimate")[rows]
        return rows[np.argsort(values if ascending else -values, kind="stable")[:count]]

    @cached_property
    def priors(self) -> Priors:
        """The raw value and the prior of each unit that has both, in order of volume."""
        assert self.size is not None
        keys = {f"key{index}": self.column(name) for index, name in enumerate(self.per)}
        columns = {name: self.column(name) for name in RESULT_COLUMNS}
        table = pa.table({**columns, **keys, self._size_alias: self.numbers(self.size)})
        query = _macros().expectations("given", '"' + self._size_alias + '"', list(keys))
        return _run(
            f"""select raw, volume, {", ".join(_BELIEF)} from ({query})
            where total is not null
            order by volume asc nulls last, m asc nulls last, raw asc nulls last""",
            table,
        )

    @property
    def _size_alias(self) -> str:
        """The size's name in messages, made safe as an identifier."""
        return "".join(c if c.isalnum() else "_" for c in self.size or "") + " "

    def sample(self, count: int) -> Priors:
        """Up to `count` units, spread evenly over the volumes."""
        total = len(self.priors["raw"])
        rows = ((np.arange(min(count, total)) + 0.5) * total / min(count, total)).astype(int)
        return {name: column[rows] for name, column in self.priors.items()}

    def tails(self, priors: Priors, raw: Floats) -> tuple[Floats, Floats]:
        """The chances of a value under `raw` and over it. The arrays broadcast together."""
        arrays = np.broadcast_arrays(raw, *(priors[name] for name in _BELIEF))
        columns = dict(zip(("raw", *_BELIEF), (array.ravel() for array in arrays), strict=True))
        table = pa.table({**columns, "id": np.arange(arrays[0].size)})
        cases = f"with eb__cases as (select *, '{self._known_family}' as family from given)"
        query = _macros().predictive_tails("eb__cases")
        found = _run(f'{cases} select under, "over" from ({query}) order by id asc', table)
        return found["under"].reshape(arrays[0].shape), found["over"].reshape(arrays[0].shape)

    def share_under(self, priors: Priors, values: Floats) -> Floats:
        """The share of these units that the model expects under each of `values`."""
        grid = values[:, None]
        if self.counts:
            grid = np.ceil(grid * priors["size"]) / priors["size"]
        under = self.tails(priors, grid)[0]
        return np.asarray(np.where((grid > 1) & (self.family == "rate"), 1, under).mean(axis=1))

    @property
    def counts(self) -> bool:
        return self.family in ("rate", "count")

    @property
    def _known_family(self) -> str:
        if not self.counts and self.family not in ("mean", "effect"):
            raise Error(f"there is no family {self.family!r}. Pass eb_family as it was computed.")
        return self.family


def _naming_score(column: str, sample: list[Any]) -> float:
    """How well a column's values would name units: they should differ, and be words."""
    texts = [value for value in sample if isinstance(value, str)]
    is_id = column.lower().endswith(("id", "key", "code", "sku", "number"))
    if not texts and not (is_id and any(isinstance(value, int) for value in sample)):
        return 0
    words = sum(not any(map(str.isdigit, text)) for text in texts) / len(sample)
    fractions = sum(text.replace(".", "", 1).isdigit() and "." in text for text in texts)
    bonus = 0.3 * words + 0.3 * ("name" in column.lower()) + 0.1 * is_id
    return (len(set(map(str, sample))) - fractions) / len(sample) * (1 + bonus)


def _listed(columns: Columns | None) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns or [])


@cache
def _macros() -> Macros:
    return Macros("duckdb", {"eb_sql_quantile": "auto"})


def _run(query: str, given: pa.Table) -> Priors:
    with plain_errors(), sources.private_connection() as con:
        con.register("given", given)
        return {name: np.asarray(array) for name, array in con.execute(query).fetchnumpy().items()}
