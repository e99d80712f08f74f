import gzip
import json

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from eb_sql import Error, File
from eb_sql.files.reading import read

USES = {"shop": "key", "orders": "count", "views": "count"}
CLEAN = 'shop,orders,views\nCafé,3,40\n"Up, Down",1200,56000\nNA,0,7\n'
EXPECTED = [["Café", "Up, Down", "NA"], [3, 1200, 0], [40, 56000, 7]]


@pytest.fixture
def parse(tmp_path):
    def parse(content, name="data.csv", uses=USES, **settings):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(File(path, **settings), uses)

    return parse


def values(table):
    return [column.to_pylist() for column in table.columns]


def separated(mark):
    return CLEAN.replace(",", mark).replace(f"Up{mark} Down", "Up, Down")


SAME = {
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "bars": separated("|"),
    "space after separator": separated(", "),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no final line end": CLEAN.rstrip(),
    "header case and spaces": CLEAN.replace("shop,orders,views", " Shop,ORDERS ,Views "),
    "spaces round values": CLEAN.replace("Café,3", " Café , 3 "),
    "title": "Sales, by shop\n\n" + CLEAN,
    "padded title": '"Sales\nreport",,\nExported,today,\n,,\n' + CLEAN,
    "separator line": "sep=;\n" + separated(";"),
    "blank rows": CLEAN.replace("40\n", "40\n\n  \n,,\n") + "\n,,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "exponent": CLEAN.replace("56000", "5.6E+04"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_ways_of_saving_give_the_clean_table(parse, content):
    assert values(parse(content)) == EXPECTED


# The file, what the refusal says, and the settings that then read it.
NEEDS_A_SETTING = [
    (CLEAN.encode("cp1252"), "--encoding", {"encoding": "cp1252"}),
    (CLEAN.encode("utf-16"), "--encoding", {"encoding": "utf-16"}),
    (CLEAN.replace("1200", '"1,200"'), "row 3 has '1,200'.*--thousands", {"thousands": ","}),
    (CLEAN.replace("1200", "1\xa0200"), "--thousands ' '", {"thousands": " "}),
    (separated(";").replace("1200", "1.200"), "decimals or thousands", {"thousands": "."}),
    (CLEAN.replace("1200", "1.200"), "decimals or thousands", {"thousands": "."}),
    (separated(";").replace("40", "40,0"), "--decimal ,", {"decimal": ","}),
    (CLEAN + "Total,1203,56047\n", "row, 5, is labelled 'Total'", {"totals": "drop"}),
]


@pytest.mark.parametrize(("content", "refusal", "settings"), NEEDS_A_SETTING)
def test_what_cannot_be_known_is_refused_with_the_setting(parse, content, refusal, settings):
    with pytest.raises(Error, match=refusal):
        parse(content)
    assert values(parse(content, **settings)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("", {}, "empty"),
        (CLEAN.replace("views", "veiws"), {}, "no column 'views'. Did you mean 'veiws'"),
        (CLEAN.replace("shop", "views"), {}, "no column 'shop'"),
        (CLEAN.replace("1200", "1,200"), {}, "3 fields and row 3 has 4"),
        (CLEAN.replace("1200", '"12,00"'), {"thousands": ","}, "'12,00'"),
        (separated(";").replace("1200", "1.200"), {"decimal": ","}, "'1.200'"),
        ('orders,views,shop\n1,2,"a\n3,4,b\n', {}, "row 2 opens a quote"),
        (CLEAN, {"sheet": "One"}, "sheet does not apply to csv"),
        (CLEAN, {"encoding": "klingon"}, "no encoding"),
        (CLEAN, {"format": "parquet"}, "cannot be read"),
        (CLEAN, {"format": "excel"}, "not a workbook"),
        (CLEAN, {"format": "json"}, "cannot be read"),
    ],
)
def test_refusals(parse, content, settings, message):
    with pytest.raises(Error, match=message):
        parse(content, **settings)


def test_a_stray_word_far_down_is_placed(parse):
    rows = ["Title", "shop,orders,views", "", "  "] + ["a,1,20"] * 900_000
    rows[899_999] = "a,1,lots"
    with pytest.raises(Error, match="row 900,000 has 'lots' in column 'views'"):
        parse("\n".join(rows))


def test_identifiers_stay_text_and_numbers_become_numbers(parse):
    columns = {
        "zip": ["01001", "10001"],
        "country": ["NA", "null"],
        "long": ["12345678901234567891", "12345678901234567892"],
        "version": ["1.1", "1.10"],
        "code": ["1e5", "2e5"],
        "phone": ["+44", "+1"],
        "year": [1999, 2000],
        "price": [1.5, 20.0],
    }
    lines = [columns, *zip(*columns.values(), strict=True)]
    text = "\n".join(",".join(map(str, line)) for line in lines)
    assert parse(text, uses={}).to_pydict() == columns


def test_missing_words_and_truth_words(parse):
    table = parse("x,won\nNA,Yes\n-,FALSE\n2,\n", uses={"x": "number", "won": "flag"}, missing="-")
    assert values(table) == [[None, None, 2], [True, False, None]]


def test_a_stray_word_does_not_turn_a_covariate_into_a_category(parse):
    with pytest.raises(Error, match="row 4 has 'old'"):
        parse("age\n30\n41\nold\n", uses={"age": "covariate"})


def test_labels_that_differ_by_a_slip_are_pointed_out(parse):
    with pytest.warns(UserWarning, match="'Café' and 'café.'"):
        assert len(parse(CLEAN + "café.,1,2\n")) == 4


def test_header_only_is_an_empty_table(parse):
    assert values(parse("shop,orders,views\n")) == [[], [], []]


def test_compressed_text(parse):
    assert values(parse(gzip.compress(CLEAN.encode()), "data.csv.gz")) == EXPECTED


@pytest.mark.parametrize("lines", [False, True])
def test_json_text_stays_text(parse, lines):
    rows = [{"shop": "01-02-03", "id": 123456789012345678901, "orders": "3", "views": 40}] * 2
    text = "\n".join(map(json.dumps, rows)) if lines else json.dumps(rows)
    assert parse(text, "data [1].json").to_pylist()[0] == {
        "shop": "01-02-03",
        "id": "123456789012345678901",
        "orders": 3,
        "views": 40,
    }


def test_workbook_sheet_is_found_by_its_columns(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        sheet = book.add_worksheet("Data")
        sheet.write(0, 1, "Sales")
        rows = [["Shop", "orders", "views"], ["01001", 3, 40], [], [7, "1200", 56000]]
        for number, row in enumerate(rows):
            sheet.write_row(number + 2, 1, row)
    assert values(read(File(path), USES)) == [["01001", "7"], [3, 1200], [40, 56000]]
    with pytest.raises(Error, match="Did you mean 'Data'"):
        read(File(path, sheet="Dta"), USES)
    with pytest.raises(Error, match="--sheet"):
        read(File(path), {})


def test_workbook_merged_labels_and_error_cells(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", list(USES))
        sheet.merge_range("A2:A3", "Leeds")
        sheet.write_row("B2", [1, 10])
        sheet.write("B3", 2)
        sheet.write_formula("C3", "=1/0", None, "#DIV/0!")
    with pytest.raises(Error, match="row 3 has '#DIV/0!' in column 'views'"):
        read(File(path), USES)
    table = read(File(path, missing="#DIV/0!"), USES)
    assert values(table) == [["Leeds", "Leeds"], [1, 2], [10, None]]


def test_parquet_and_database_tables(tmp_path):
    table = pa.table(EXPECTED, names=list(USES))
    pq.write_table(table, tmp_path / "data.parquet")
    with duckdb.connect(tmp_path / "shop.duckdb") as con:
        con.from_arrow(table).create("sales")
        con.execute("create table other as select 1")
    assert read(File(tmp_path / "data.parquet"), USES) == table
    assert values(read(File(tmp_path / "shop.duckdb", table="sales"), USES)) == EXPECTED
    with pytest.raises(Error, match=r"'other', 'sales'.*--table"):
        read(File(tmp_path / "shop.duckdb"), USES)
    with pytest.raises(Error, match=r"Did you mean .*data\.parquet"):
        read(File(tmp_path / "dat.parquet"), USES)
