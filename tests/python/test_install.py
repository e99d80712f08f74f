import json
import shutil
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import eb_sql
from eb_sql import installing

QUERY = "select id, eb_estimate, eb_low, eb_high from eb_rate('units', hits, tries) order by id"
TINY = "select count(*) from eb_rate(tiny, x, n)"
CREATE_TINY = "create table tiny as select range x, 9 n from range(5)"


def macros(con):
    return con.execute(
        "select database_name = 'temp', function_name, macro_definition, function_oid"
        " from duckdb_functions() where not internal and function_type like '%macro' order by all"
    ).fetchall()


def duckdb_cli(database, *commands):
    program = shutil.which("duckdb", path=sysconfig.get_path("scripts"))
    if program is None:
        pytest.skip("the duckdb-cli package is not installed")
    return subprocess.run([program, "-json", database, *commands], capture_output=True, text=True)


def test_version_is_the_packages(con):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert con.execute("select eb_sql_version()").fetchall() == [(project["version"],)]


def test_repeating_changes_nothing_and_uninstall_leaves_the_users_own():
    con = duckdb.connect()
    con.execute("create macro eb_mine(x) as x")
    before = macros(con)
    eb_sql.install(con)
    installed = macros(con)
    eb_sql.install(con)
    assert macros(con) == installed
    eb_sql.uninstall(con)
    assert macros(con) == before


def test_a_users_macro_with_one_of_our_names_stops_everything():
    con = duckdb.connect()
    con.execute("create macro EB_Rate(x) as x")
    with pytest.raises(eb_sql.Error, match="eb_rate that eb_sql did not make"):
        eb_sql.install(con)
    with pytest.raises(duckdb.Error, match="did not make"):
        con.execute(installing.script())
    con.rollback()
    assert [name for _, name, *_ in macros(con)] == ["EB_Rate"]


def test_upgrade_and_downgrade():
    con = duckdb.connect()
    for name, version in [("eb_rate", "0.0.1"), ("eb__retired", "10.0.0")]:
        con.execute(f"create macro {name}() as 1; comment on macro {name} is 'eb_sql {version} x'")
    with pytest.raises(eb_sql.Error, match=r"eb_sql 10\.0\.0"):
        eb_sql.install(con)
    with pytest.raises(duckdb.Error, match=r"eb_sql 10\.0\.0"):
        con.execute(installing.script())
    con.rollback()
    eb_sql.install(con, quantile="sql", downgrade=True)
    assert "eb__retired" not in [name for _, name, *_ in macros(con)]
    assert con.execute(CREATE_TINY).execute(TINY).fetchall() == [(5,)]


def test_install_joins_the_callers_transaction():
    con = duckdb.connect()
    con.begin()
    con.execute(CREATE_TINY)
    eb_sql.install(con)
    assert con.execute(TINY).fetchall() == [(5,)]
    con.rollback()
    assert macros(con) == []
    eb_sql.install(con)
    assert con.execute(CREATE_TINY).execute(TINY).fetchall() == [(5,)]


def test_a_failure_half_way_installs_nothing(monkeypatch):
    broken = installing._macros("sql") | {"eb_zzz": installing._Macro(False, "x", "() as (")}
    monkeypatch.setattr(installing, "_macros", lambda _: broken)
    con = duckdb.connect()
    with pytest.raises(duckdb.ParserException):
        eb_sql.install(con, quantile="sql")
    assert macros(con) == []


def test_a_read_only_database_gets_temporary_macros(tmp_path):
    path = tmp_path / "shop.duckdb"
    with duckdb.connect(path) as con:
        con.execute(CREATE_TINY)
    before = path.read_bytes()
    with eb_sql.connect(path, read_only=True) as con:
        assert con.execute(TINY).fetchall() == [(5,)]
    assert path.read_bytes() == before


def test_views_stored_from_python_give_the_same_numbers_in_the_duckdb_cli(tmp_path, units):
    path = tmp_path / "shop.duckdb"
    with eb_sql.connect(path, quantile="udf") as con:
        con.from_df(units).create("units")
        con.execute(f"create view scored as {QUERY}")
        expected = con.table("scored").df()
        assert {temporary for temporary, _, text, _ in macros(con) if "eb_udf" in text} == {True}
        assert "eb_udf" in eb_sql.rate("units", "hits", "tries", con=con).sql_query()
    shown = duckdb_cli(path, "from scored").stdout
    pd.testing.assert_frame_equal(pd.DataFrame(json.loads(shown)), expected, rtol=1e-8)


def test_the_script_works_with_dot_read_and_can_be_uninstalled(tmp_path, units):
    script, path, data = tmp_path / "eb.sql", tmp_path / "shop.duckdb", tmp_path / "units.csv"
    script.write_text(installing.script())
    units.to_csv(data, index=False)
    read = f".read '{script}'"
    done = duckdb_cli(path, read, read, f"create table units as from '{data}'", QUERY)
    assert done.stderr == ""
    result = pd.DataFrame(json.loads(done.stdout))
    expected = eb_sql.rate(units, "hits", "tries")[result.columns]
    pd.testing.assert_frame_equal(result, expected, rtol=1e-8)
    with duckdb.connect(path) as con:
        eb_sql.uninstall(con)
        assert macros(con) == []
