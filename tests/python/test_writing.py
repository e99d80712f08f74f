import zipfile

import pyarrow as pa
import pytest

from eb_sql import Error, File
from eb_sql.files import writing
from eb_sql.files.reading import read

TABLE = pa.table(
    {
        "name": ["=1+1", "01001", "NA", 'Zoë "Z", Jr', "<r>x</r>", "12345678901234567891"],
        "n": [1, 2, None, 4, 5, 6],
        "share": [0.1, 0.25, 1e-9, None, 2.0, 123456.789],
    }
)


@pytest.mark.parametrize("suffix", writing.SUFFIXES)
def test_round_trip(tmp_path, suffix):
    path = tmp_path / f"it's out{suffix}"
    writing.write(TABLE, path)
    assert read(File(path), {}).to_pydict() == TABLE.to_pydict()
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("rows", [0, 1, 300_000])
def test_csv_keeps_its_header_and_order(tmp_path, rows):
    column = pa.chunked_array(
        [range(i, min(i + 5000, rows)) for i in range(0, rows, 5000)], "int64"
    )
    writing.write(pa.table([column] * 3, names=["n", "N", "a,b"]), tmp_path / "out.csv")
    expected = 'n,N,"a,b"\n' + "".join(f"{i},{i},{i}\n" for i in range(rows))
    assert (tmp_path / "out.csv").read_bytes() == expected.encode()


def test_a_workbook_has_no_formulas_and_no_rounded_identifiers(tmp_path):
    path = tmp_path / "out.xlsx"
    writing.write(pa.table({"=a": ["=1+1"], "id": [2**62 + 1]}), path)
    assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    assert read(File(path), {}).to_pydict() == {"=a": ["=1+1"], "id": [str(2**62 + 1)]}


@pytest.mark.parametrize("column", [["a", "b" * 40_000], pa.nulls(1_048_576)])
def test_a_failed_write_leaves_the_old_file(tmp_path, column):
    path = tmp_path / "out.xlsx"
    path.write_text("old")
    with pytest.raises(Error, match="CSV or Parquet"):
        writing.write(pa.table({"text": column}), path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]
