import io
import os
import signal
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import eb_sql
from eb_sql.cli import main, terminal

SHOPS = "zip,region,orders,views,code\n" + "".join(
    f"0{1000 + i},{'NA' if i % 2 else 'EU'},{i * 7 % 23},{40 + i},1.{i}0\n" for i in range(30)
)
RATE = "rate shops.csv --successes orders --trials views"
PROGRAM = [sys.executable, "-m", "eb_sql"]


@pytest.fixture(autouse=True)
def shops(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shops.csv").write_text(SHOPS)
    return tmp_path / "shops.csv"


@pytest.fixture
def run(capsys):
    def run(command, status=0):
        try:
            returned = main(command.split())
        except SystemExit as stop:
            returned = stop.code
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed.err if status else printed.out

    return run


def frame(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False, na_values=[""])


def test_sql_python_and_the_command_agree(run, con):
    printed = frame(run(f"{RATE} --per region --level 0.9"))
    python = eb_sql.rate("shops.csv", "orders", "views", per="region", level=0.9)
    call = "eb_rate('shops.csv', orders, views, per := region, level := 0.9)"
    sql = con.sql(f"from {call} order by zip").df()
    steps = duckdb.sql(run(f"{RATE} --per region --level 0.9 --show-sql")).order("zip").df()
    columns = ["eb_estimate", "eb_low", "eb_high", "eb_weight"]
    for other in (python, sql, steps):
        np.testing.assert_allclose(printed[columns], other[columns], rtol=1e-8)


def test_input_text_comes_out_as_it_went_in(run):
    for before, after in zip(SHOPS.splitlines(), run(RATE).splitlines(), strict=True):
        assert after.startswith(f"{before},")


def test_raw_rows_with_a_condition(run):
    printed = frame(run("rate-by shops.csv --unit region --outcome orders=0"))
    assert printed[["region", "eb_n", "eb_successes"]].to_numpy().tolist() == [
        ["EU", 15, 1],
        ["NA", 15, 1],
    ]


def test_decisions_add_their_columns(run):
    printed = frame(run(f"{RATE} --above 0.2 --top 3 --ascending --control zip=01004"))
    expected = eb_sql.above(eb_sql.rate("shops.csv", "orders", "views"), 0.2)
    expected = eb_sql.versus(eb_sql.rank(expected, top=3, ascending=True), {"zip": "01004"})
    columns = ["eb_prob", "eb_prob_top", "eb_diff"]
    np.testing.assert_allclose(printed[columns], expected[columns])


def test_fit_store_apply_and_decide_in_separate_runs(run):
    columns = "shops.csv --successes orders --trials views"
    run(f"rate-regression-prior {columns} --covariates region --volume -o prior.csv")
    run(f"rate-regression-apply {columns} --priors prior.csv -o scored.csv")
    once = frame(run(f"rate-regression {columns} --covariates region --volume --below 0.2"))
    np.testing.assert_allclose(frame(run("below scored.csv --threshold 0.2")).eb_prob, once.eb_prob)


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("rat shops.csv", 2, "Did you mean 'rate'"),
        ("rate shops.csv --successes orders", 2, "--trials"),
        (RATE.replace("views", "veiws"), 1, "Did you mean 'views'"),
        (RATE.replace("shops", "shop"), 1, "Did you mean 'shops.csv'"),
        ("rate shops.csv --successes views --trials orders -o out.csv", 1, "views"),
        (f"{RATE} -o ./shops.csv", 1, "never overwritten"),
        (f"{RATE} -o out.doc", 1, ".parquet"),
        (f"{RATE} -o nowhere/out.csv", 1, "no folder"),
        (f"{RATE} --ascending", 1, "--top"),
        ("install shops.csv", 1, "not a DuckDB database"),
        ("uninstall none.duckdb", 1, "no file"),
    ],
)
def test_a_mistake_gets_a_line_or_two_and_writes_nothing(run, shops, command, status, words):
    message = run(command, status)
    assert words in message
    assert len(message.splitlines()) <= 2
    assert list(shops.parent.iterdir()) == [shops]
    assert shops.read_text() == SHOPS


def test_install_and_uninstall(run):
    count = "select count(*) from eb_rate('shops.csv', orders, views)"
    run("install shop.duckdb")
    with duckdb.connect("shop.duckdb") as con:
        assert con.execute(count).fetchall() == [(30,)]
    run("uninstall shop.duckdb")
    with duckdb.connect("shop.duckdb") as con:
        with pytest.raises(duckdb.CatalogException):
            con.execute(count)
        assert con.execute(run("sql")).execute(count).fetchall() == [(30,)]


def test_the_demo_shows_that_shrinking_helps(run):
    verdicts = [line.split() for line in run("demo").splitlines() if line.startswith("Their")]
    (raw_truth, raw_error), (truth, error) = ((float(v[4][:-1]), float(v[-3])) for v in verdicts)
    assert truth > raw_truth
    assert error < raw_error / 4


def test_a_terminal_gets_a_table_that_fits(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    lines = run(RATE).splitlines()
    assert {"zip", "eb_estimate", "eb_low", "eb_high"} <= set(lines[0].split())
    assert max(map(len, lines)) <= 70
    assert "\x1b" not in terminal.overview(pa.table({"name": ["\x1b[2Jred"]}), {})


def test_standard_input_and_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    command = PROGRAM + RATE.replace("shops.csv", "-").split()
    done = subprocess.run(command, input=SHOPS.encode(), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_ctrl_c_leaves_no_traceback_and_no_file(shops):
    command = [*PROGRAM, *RATE.replace("shops.csv", "-").split(), "-o", "out.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(SHOPS.encode() * 1000)  # returns once the command is reading
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == b""
    assert process.returncode == 130
    assert list(shops.parent.iterdir()) == [shops]
