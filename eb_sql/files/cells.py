"""Turn a file's text into values: strictly where a call needs numbers, losslessly elsewhere."""

import re
import unicodedata
import warnings
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eb_sql.errors import Error
from eb_sql.files import File, setting
from eb_sql.names import is_amount
from eb_sql.options import Role

_MISSING = ["na", "n/a", "#n/a", "null", "\\n"]
_NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"
_MOST_TYPED_LABELS = 50_000
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_TRUE, _FALSE = ["true", "t", "yes", "y", "1"], ["false", "f", "no", "n", "0"]


class ColumnReader:
    """Reads one column of text for its role, a block at a time. Call `finish` after the last."""

    def __init__(self, name: str, role: Role, file: File, delimiter: str | None) -> None:
        self._name, self._role, self._file = name, role, file
        # 1.234 may mean 1234 in a count, or where semicolons hint at European habits.
        self._wary = not (file.decimal or file.thousands) and (role == "count" or delimiter == ";")
        self._doubt: str | None = None

    def read(self, text: pa.ChunkedArray, rows: np.ndarray[Any, Any]) -> pa.ChunkedArray:
        if self._role in ("count", "number"):
            return self._numbers(text, rows)
        if self._role == "flag":
            return self._flags(text, rows)
        if self._role == "covariate" and self._looks_numeric(text):
            return self._numbers(text, rows)
        return _composed(text)

    def finish(self) -> None:
        if self._wary and self._doubt:
            raise Error(
                f"{self._doubt}, where the point could mark decimals or thousands. "
                f"Say which: {setting('decimal', '.')}, or --decimal , --thousands ."
            )

    def _numbers(self, text: pa.ChunkedArray, rows: np.ndarray[Any, Any]) -> pa.ChunkedArray:
        file = self._file
        numbers = None
        if not (file.thousands or file.decimal == "," or file.missing):
            numbers = _cast(text, pa.float64())
        plain = text
        if numbers is None:
            plain = self._plain(text)
            wrong = pc.invert(pc.match_substring_regex(plain, _NUMBER, ignore_case=True))
            if (index := pc.index(wrong, True).as_py()) >= 0:
                self._refuse(text[index].as_py(), rows[index])
            numbers = plain.cast(pa.float64())
        if pc.all(pc.ascii_is_decimal(pc.ascii_ltrim(plain, "-"))).as_py():
            whole = _cast(plain, pa.int64())
            return numbers if whole is None else whole
        if self._wary:
            grouped = pc.match_substring_regex(plain, r"^-?[1-9]\d{0,2}\.\d{3}$")
            small = pc.match_substring_regex(plain, r"^-?\d{1,3}$")
            self._wary = pc.all(pc.or_(grouped, small), min_count=0).as_py()
            if not self._doubt and (index := pc.index(grouped, True).as_py()) >= 0:
                self._doubt = self._place(text[index].as_py(), rows[index])
        return numbers

    def _plain(self, text: pa.ChunkedArray) -> pa.ChunkedArray:
        """Numbers respelt with a decimal point and no grouping; other text stays unreadable."""
        file = self._file
        text = pc.replace_substring(self._present(text), "\N{MINUS SIGN}", "-")
        if file.thousands:
            mark = r"\pZ" if file.thousands.isspace() else re.escape(file.thousands)
            decimals = re.escape(file.decimal or ("," if file.thousands == "." else "."))
            pattern = rf"^[-+]?[1-9]\d{{0,2}}({mark}\d{{2,3}})*{mark}\d{{3}}({decimals}\d*)?$"
            grouped = pc.match_substring_regex(text, pattern)
            text = pc.if_else(grouped, pc.replace_substring_regex(text, mark, ""), text)
        if file.decimal == "," or file.thousands == ".":
            text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
        return text

    def _present(self, text: pa.ChunkedArray) -> pa.ChunkedArray:
        words = _MISSING + ([self._file.missing.lower()] if self._file.missing else [])
        return pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(words)), None, text)

    def _flags(self, text: pa.ChunkedArray, rows: np.ndarray[Any, Any]) -> pa.ChunkedArray:
        if not self._file.missing and (numbers := _cast(text, pa.float64())) is not None:
            return lossless(text, whole_only=True) if _cast(text, pa.int8()) else numbers
        words = pc.utf8_lower(self._present(text))
        words = pc.replace_substring_regex(words, r"^([01])[.,]0+$", r"\1")
        wrong = pc.and_(words.is_valid(), pc.invert(pc.is_in(words, pa.array(_TRUE + _FALSE))))
        if (index := pc.index(wrong, True).as_py()) >= 0:
            value = text[index].as_py()
            raise Error(
                f"{self._place(value, rows[index])}, which is not true, false, yes, no, 1 or 0. "
                f"To choose rows by value, write {self._name}={value} "
                f"(in Python, {{{self._name!r}: {value!r}}})."
            )
        return pc.if_else(words.is_valid(), pc.is_in(words, pa.array(_TRUE)), None)

    def _looks_numeric(self, text: pa.ChunkedArray) -> bool:
        """Whether most values are numbers, and none is a code with a leading zero."""
        text = self._present(text)
        share = pc.mean(pc.match_substring_regex(text, r"^[-+]?[\d.,'\pZ]*\d([eE][-+]?\d+)?$"))
        is_code = pc.any(pc.match_substring_regex(text, r"^0\d")).as_py()
        return (share.as_py() or 0) > 0.5 and not is_code

    def _place(self, value: str, row: int) -> str:
        return f"row {row:,} has {value[:40]!r} in column {self._name!r}"

    def _refuse(self, value: str, row: int) -> NoReturn:
        place = self._place(value, row)
        if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", value):
            raise Error(
                f"{place}, where the comma could mark decimals or thousands. "
                f"Say which: {setting('thousands', ',')}, or --decimal ,"
            )
        if re.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?", value):
            remedy = f"For decimal commas use {setting('decimal', ',')}."
        elif mark := re.fullmatch(r"[-+]?\d{1,3}([.,'\s])\d{2,3}[\d.,'\s]*", value):
            separator = " " if mark[1].isspace() else mark[1]
            remedy = f"If {separator!r} marks thousands, use {setting('thousands', separator)}."
        elif is_amount(value):
            remedy = "Remove the currency or percent signs from the column."
        elif self._role == "covariate":
            remedy = "Mend it, or name the column as categorical."
        else:
            remedy = f"Mend it, or if it means no value use {setting('missing', value[:40])}."
        raise Error(f"{place}, which is not a number. {remedy}")


def lossless(text: pa.ChunkedArray, *, whole_only: bool = False) -> pa.ChunkedArray:
    """Numbers, if each would be written back as it stands: 01001 and 1.10 stay text."""
    for kind in [pa.int64()] if whole_only else [pa.int64(), pa.float64()]:
        if text.null_count == len(text) or (numbers := _cast(text, kind)) is None:
            continue
        written = numbers.cast(pa.string())
        if pa.types.is_integer(kind):
            if pc.all(pc.equal(written, text)).as_py():
                return numbers
            break
        # Writers differ over 3 or 3.0, and over when to use an exponent.
        same = pc.equal(written, pc.replace_substring_regex(text, r"\.0$", ""))
        small = pc.match_substring_regex(text, r"^-?(\d(\.\d+)?e-\d+|0\.0000\d*[1-9])$")
        if pc.all(pc.and_(pc.or_(same, small), pc.is_finite(numbers))).as_py():
            return numbers
    return text


def warn_of_lookalikes(name: str, keys: pa.ChunkedArray) -> None:
    """Point out labels that differ only as typing does. They may be distinct, so they stay so."""
    if not pa.types.is_string(keys.type) or len(labels := keys.unique()) > _MOST_TYPED_LABELS:
        return
    seen: dict[str, str] = {}
    for label in labels.drop_null().to_pylist():
        plain = unicodedata.normalize("NFKC", label).casefold().translate(_STRAIGHT).rstrip(".")
        if (other := seen.setdefault(" ".join(plain.split()), label)) != label:
            message = f"column {name!r} has both {other!r} and {label!r}, which count as different."
            warnings.warn(message, stacklevel=2)
            return


def _cast(text: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    with suppress(pa.ArrowInvalid):
        text.slice(0, 100).cast(kind)  # a failing cast is slow, so fail early
        return text.cast(kind)
    return None


def _composed(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """One spelling for accents and spaces that look the same, so that they make one group."""
    if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        return text
    distinct = text.unique().drop_null()
    spaced = pc.replace_substring(distinct, "\N{NO-BREAK SPACE}", " ")
    composed = [unicodedata.normalize("NFC", value) for value in spaced.to_pylist()]
    return pa.array(composed, text.type).take(pc.index_in(text, distinct))
