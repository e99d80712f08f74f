"""Take columns out of a data frame as Arrow, and give results back as the same kind of frame."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from eb_sql.errors import Error, plain_errors

Positions = np.ndarray[Any, Any]


class Frame(ABC):
    """A table in memory. Columns go by position, since names may repeat or not be text."""

    def __init__(self, data: Any) -> None:
        self.data = data

    @property
    def names(self) -> list[str]:
        return [str(name) for name in self.data.columns]

    @abstractmethod
    def column(self, index: int) -> Any:
        """One column, as an Arrow array."""

    @abstractmethod
    def extended(self, added: pa.Table, rows: Positions) -> Any:
        """The user's frame, untouched, then the columns of `added`, whose rows are `rows`."""

    @abstractmethod
    def summary(self, table: pa.Table, keys: Mapping[str, int]) -> Any:
        """`table` as this kind of frame. `keys` says which column gave each key its values."""

    def mask(self, mask: Any) -> Any:
        """A truth value for each row, as an Arrow array."""
        array = mask if isinstance(mask, pa.ChunkedArray) else pa.array(mask, from_pandas=True)
        if not pa.types.is_boolean(array.type) or len(array) != len(self.data):
            raise Error(
                f"fit_where must have True or False for each of the {len(self.data)} rows, "
                f"not {len(array)} values of type {array.type}."
            )
        return array


class ArrowFrame(Frame):
    @property
    def names(self) -> list[str]:
        return list(self.data.column_names)

    def column(self, index: int) -> Any:
        return self.data.column(index)

    def extended(self, added: pa.Table, rows: Positions) -> Any:
        table, added = self.data, added.take(_inverse(rows))
        for field, column in zip(added.schema, added.columns, strict=True):
            table = table.append_column(field, column)
        return table

    def summary(self, table: pa.Table, keys: Mapping[str, int]) -> Any:
        for name, index in keys.items():
            kind = self.data.schema.types[index]
            kind = kind.value_type if pa.types.is_dictionary(kind) else kind
            if not pa.types.is_null(kind):
                index = table.column_names.index(name)
                table = table.set_column(index, name, table[name].cast(kind))
        return table


class PolarsFrame(Frame):
    def __init__(self, data: Any) -> None:
        self._lazy = hasattr(data, "collect")
        super().__init__(data.collect() if self._lazy else data)

    def column(self, index: int) -> Any:
        return self.data.to_series(index).to_arrow()

    def extended(self, added: pa.Table, rows: Positions) -> Any:
        import polars as pl

        return self._as_given(self.data.hstack(pl.DataFrame(added.take(_inverse(rows)))))

    def summary(self, table: pa.Table, keys: Mapping[str, int]) -> Any:
        import polars as pl

        types: dict[Any, Any] = {name: self.data.dtypes[index] for name, index in keys.items()}
        return self._as_given(pl.DataFrame(table).cast(types))

    def _as_given(self, frame: Any) -> Any:
        return frame.lazy() if self._lazy else frame


class PandasFrame(Frame):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self._sent_as_text: set[int] = set()
        self._levels = [name for name in data.index.names if name is not None and name not in data]

    @property
    def names(self) -> list[str]:
        """The named levels of the index, which count as columns, and then the columns."""
        return [str(name) for name in [*self._levels, *self.data.columns]]

    def _series(self, index: int) -> Any:
        if index < len(self._levels):
            return self.data.index.get_level_values(self._levels[index]).to_series()
        return self.data.iloc[:, index - len(self._levels)]

    def column(self, index: int) -> Any:
        series = self._series(index)
        try:
            array = pa.array(series, from_pandas=True)  # NaN becomes NULL
            kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
            if not isinstance(kind, pa.BaseExtensionType) and not pa.types.is_float16(kind):
                return array
        except (pa.ArrowException, TypeError, OverflowError):
            pass
        # Periods, intervals and mixed objects have no type in DuckDB.
        self._sent_as_text.add(index)
        return pa.array(series.astype(object).map(str).where(series.notna(), None), pa.string())

    def extended(self, added: pa.Table, rows: Positions) -> Any:
        import pandas as pd

        columns = to_pandas(added, rows)
        columns.index = self.data.index
        return pd.concat([self.data, columns], axis=1).__finalize__(self.data)

    def summary(self, table: pa.Table, keys: Mapping[str, int]) -> Any:
        frame = to_pandas(table)
        for name, index in keys.items():
            source, values = self._series(index), frame[name]
            if index in self._sent_as_text:
                originals = {str(value): value for value in source.astype(object).unique()}
                values = values.astype(object).map(originals)
            # The overall row of a prior table has no segment, and not every dtype can say so.
            if not (values.hasnans and source.dtype.kind in "iub" and not source.hasnans):
                frame[name] = values.astype(source.dtype)
        return frame

    def mask(self, mask: Any) -> Any:
        if hasattr(mask, "iloc") and not mask.index.equals(self.data.index):
            raise Error("fit_where has a different index from the data. Reindex it to match.")
        return super().mask(mask)


def with_durations(table: pa.Table, frame: Frame, keys: Mapping[str, int]) -> pa.Table:
    """Restore the keys that were durations in `frame`, which DuckDB returns as intervals."""
    for name, index in keys.items():
        if pa.types.is_interval(table[name].type) and frame.column(index).type != table[name].type:
            spans = [
                span and span.days * 86_400_000_000 + span.nanoseconds // 1000
                for span in table[name].to_pylist()
            ]
            place = table.column_names.index(name)
            table = table.set_column(place, name, pa.array(spans, pa.duration("us")))
    return table


def _inverse(rows: Positions) -> Positions:
    return _scattered([np.arange(len(rows))], rows, np.int64)


def _scattered(chunks: Iterable[Any], rows: Positions, dtype: Any) -> np.ndarray[Any, Any]:
    """Join Arrow's read-only chunks and put their values at `rows`, in a single copy."""
    values, start = np.empty(len(rows), dtype), 0
    for chunk in chunks:
        values[rows[start : start + len(chunk)]] = np.asarray(chunk)
        start += len(chunk)
    return values


def to_pandas(table: pa.Table, rows: Positions | None = None) -> Any:
    """A pandas frame in which whole numbers with gaps stay whole and our labels are categories.

    `rows` says where each row goes, if not in order.
    """
    import pandas as pd

    places = np.arange(len(table)) if rows is None else rows
    columns: list[Any] = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        kind = column.type
        if name in ("eb_family", "eb_status") and len(column) and not column.null_count:
            chunks = column.dictionary_encode().chunks
            codes = _scattered((chunk.indices for chunk in chunks), places, np.int32)
            columns.append(pd.Categorical.from_codes(codes, chunks[-1].dictionary.to_pylist()))
        elif pa.types.is_floating(kind) or (pa.types.is_integer(kind) and not column.null_count):
            columns.append(_scattered(column.chunks, places, kind.to_pandas_dtype()))
        else:
            series = (column if rows is None else column.take(_inverse(rows))).to_pandas(
                integer_object_nulls=True
            )
            if pa.types.is_integer(kind):
                series = series.astype(str(kind).replace("uint", "UInt").replace("int", "Int"))
            columns.append(series.copy())
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = pd.Index(table.column_names)
    return frame


def to_arrow(data: Any) -> pa.Table:
    """Every column of a frame or a relation."""
    if isinstance(data, duckdb.DuckDBPyRelation):
        with plain_errors():
            return data.to_arrow_table()
    frame = frame_of(data)
    return pa.table([frame.column(index) for index in range(len(frame.names))], names=frame.names)


def frame_of(data: Any) -> Frame:
    """Wrap a pandas, Polars or Arrow table, without importing a library that is not in use."""
    kinds = {(kind.__module__.split(".")[0], kind.__name__) for kind in type(data).__mro__}
    if ("pandas", "DataFrame") in kinds:
        return PandasFrame(data)
    if kinds & {("polars", "DataFrame"), ("polars", "LazyFrame")}:
        return PolarsFrame(data)
    if isinstance(data, pa.Table | pa.RecordBatch | pa.RecordBatchReader):
        return ArrowFrame(pa.table(data))
    raise Error(
        "expected a pandas, Polars or Arrow table, a DuckDB relation, a file or a table name, "
        f"not this {type(data).__name__}."
    )
