"""The package under real dbt, on each adapter."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import yaml

from eb_sql.function import FUNCTIONS
from eb_sql.templates import SQL_ROOT, Macros
from tests.engines import servers
from tests.engines.tables import INPUTS

EXAMPLE = SQL_ROOT.parent / "examples" / "dbt_shop"
QUIET = {"DO_NOT_TRACK": "1", "DBT_VERSION_CHECK": "false", "DBT_USE_COLORS": "false"}


class Project:
    """A copy of the example."""

    def __init__(self, folder, package, target="duckdb", environment=None):
        self.folder, self.target = folder, target
        self.environment = os.environ | QUIET | (environment or {})
        ignored = shutil.ignore_patterns("target", "dbt_packages", "package-lock.yml", "*.duckdb")
        shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True, ignore=ignored)
        self.write("packages.yml", yaml.dump({"packages": [package]}))
        self.dbt("deps")

    def write(self, path, text):
        (self.folder / path).parent.mkdir(exist_ok=True)
        (self.folder / path).write_text(text)

    def dbt(self, *arguments, fails=False):
        command = [Path(sys.executable).with_name("dbt"), *arguments, "--target", self.target]
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stdout

    def statuses(self):
        results = json.loads((self.folder / "target/run_results.json").read_text())["results"]
        return {result["unique_id"].split(".")[2]: result["status"] for result in results}


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """The package as it is now, in the subdirectory of a repository."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(SQL_ROOT, folder / "sql")
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Add"], ["tag", "v0"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)
    return {"git": folder.as_uri(), "subdirectory": "sql", "revision": "v0"}


def environment_for(target, request, folder):
    if target == "postgres":
        server = request.getfixturevalue("postgres_server")
        return {"PG" + k.upper().replace("DBNAME", "DATABASE"): str(v) for k, v in server.items()}
    settings = [f"--conf {key}={value}" for key, value in servers.spark_settings(folder).items()]
    settings.append("--driver-java-options -XX:TieredStopAtLevel=1")  # quicker for short runs
    return servers.spark_environment() | {
        "PYSPARK_SUBMIT_ARGS": " ".join([*settings, "pyspark-shell"])
    }


# For a singular test: every row is scored once, and each model gives DuckDB's numbers.
SUMMARY = """
select * from (
    select
        (select count(*) from {{ ref('daily_sales') }}) - (select count(*) from {{ ref('daily_scores') }}) as unscored,
        (select sum(eb_low) from {{ ref('daily_scores') }})
        + (select sum(eb_high) from {{ ref('product_rates') }})
        + (select sum(eb_estimate) from {{ ref('nested') }}) as total
) as summary
"""  # noqa: E501
NESTED = "{{ eb_sql.rate_nested(ref('daily_sales'), 'orders', 'views', parent='product_id') }}"


def build_twice(project):
    project.write("models/nested.sql", NESTED)
    project.dbt("build", "--exclude", "nested")
    assert set(project.statuses().values()) == {"success", "pass"}
    project.dbt("run", "--vars", "days: 12", "-s", "+daily_scores", "product_rates", "nested")


@pytest.fixture(scope="module")
def total_on_duckdb(tmp_path_factory, from_git):
    project = Project(tmp_path_factory.mktemp("shop"), from_git)
    build_twice(project)
    with duckdb.connect(project.folder / "shop.duckdb") as con:
        assert con.sql("select max(day_number) from daily_scores").fetchall() == [(12,)]
        [(unscored, total)] = con.sql(
            SUMMARY.replace("{{ ref('", "").replace("') }}", "")
        ).fetchall()
    assert unscored == 0
    return total


@pytest.mark.parametrize("target", ["postgres", "spark"])
def test_the_example_builds_and_grows(target, from_git, total_on_duckdb, tmp_path, request):
    project = Project(tmp_path, from_git, target, environment_for(target, request, tmp_path))
    differs = (
        f"where not coalesce(unscored = 0 and abs(total / {total_on_duckdb} - 1) < 1e-9, false)"
    )
    build_twice(project)
    project.write("tests/same.sql", SUMMARY + differs)
    project.dbt("test", "-s", "same")
    assert project.statuses() == {"same": "pass"}
    assert not list(tmp_path.glob("warehouse/*/*__eb_sql_*"))
    if target == "postgres":
        assert "set local jit = off" in (tmp_path / "logs/dbt.log").read_text()
        dumped = request.getfixturevalue("postgres").fetch(
            "select pg_get_viewdef('shop.product_rates')"
        )
        assert "eb_estimate" in dumped.iloc[0, 0]


def call_of(name):
    """The tables and arguments of a call of each public macro."""
    family, _, variant = name.partition("_")
    if family not in INPUTS:
        more = {"above": {"threshold": 0.1}, "below": {"threshold": "y"}, "check": {"size": "n"}}
        return ["rate"], (more | {"rank": {}, "versus": {"control": "id = 1"}})[name]
    arguments = dict(INPUTS[family])
    if variant == "by":
        raw = {"rate": {"outcome": "x > 1"}, "mean": {"value": "y"}}
        arguments = {"unit": ["g", "id % 5"], **raw.get(family, arguments)}
    arguments |= {"covariates": ["ln(n)"]} if "regression" in variant else {}
    arguments |= {"parent": "g"} if variant == "nested" else {}
    priors = [name.replace("apply", "prior")] if variant.endswith("apply") else []
    return ["units", *priors], arguments


UNITS = """select i as id, i % 4 as g, i % 7 as x, 9 + i as n, sin(i) as y, 1 as v, 0.5 as se
from range(40) as t(i)"""


@pytest.fixture
def local(tmp_path):
    project = Project(tmp_path, {"local": str(SQL_ROOT)})
    shutil.rmtree(tmp_path / "models")
    project.write("models/units.sql", UNITS)
    return project


def test_every_macro_runs_on_duckdb_and_is_documented(local):
    for number, name in enumerate(FUNCTIONS):
        tables, arguments = call_of(name)
        words = [f"ref('{table}')" for table in tables] + [
            f"{k}={v!r}" for k, v in arguments.items()
        ]
        kind = "view" if number % 2 else "table"
        call = f"{{{{ config(materialized='{kind}') }}}}{{{{ eb_sql.{name}({', '.join(words)}) }}}}"
        local.write(f"models/{name}.sql", call)
    local.dbt("run")
    manifest = json.loads((local.folder / "target/manifest.json").read_text())
    with duckdb.connect(local.folder / "shop.duckdb") as con:
        for name in FUNCTIONS:
            tables, arguments = call_of(name)
            tables = [f'"shop"."main"."{table}"' for table in tables]
            ours = getattr(Macros("duckdb"), name)(*tables, **arguments)
            assert manifest["nodes"][f"model.shop.{name}"]["compiled_code"].split() == ours.split()
            assert con.table(f'"{name}"').fetchall()

    for name in [*FUNCTIONS, "test_prior_fitted", "test_enough_units", "test_prior_stable"]:
        macro = manifest["macros"][f"macro.eb_sql.{name}"]
        signature = macro["macro_sql"].partition("(")[2].partition("%}")[0]
        assert macro["description"]
        assert [argument["name"] for argument in macro["arguments"]] == re.findall(
            r"(?:^|,)\s*(\w+)", signature
        )


def test_the_generic_tests_can_fail(local):
    prior = "{{{{ eb_sql.rate_prior(ref('units'), '{}', 'n', per='g', fit_where='{}') }}}}"
    models = {"stored": ("x", "true"), "moved": ("x + 3", "true"), "weak": ("x", "id < 4")}
    for name, arguments in models.items():
        local.write(f"models/{name}.sql", prior.format(*arguments))
    local.write("models/empty.sql", "select * from {{ ref('stored') }} where false")
    tests = {"prior_fitted": {}, "enough_units": {}, "prior_stable": {"stored": "ref('stored')"}}
    described = [
        {
            "name": model,
            "data_tests": [
                {f"eb_sql.{test}": {"name": f"{model}_{test}", "arguments": arguments}}
                for test, arguments in tests.items()
            ],
        }
        for model in [*models, "empty"]
    ]
    local.write("models/schema.yml", yaml.dump({"version": 2, "models": described}))
    local.dbt("build", fails=True)
    assert {name for name, status in local.statuses().items() if status == "pass"} == {
        *(f"stored_{test}" for test in tests),
        "moved_prior_fitted",
        "moved_enough_units",
    }
    assert set(local.statuses().values()) == {"success", "pass", "fail"}


def test_the_plugin_supplies_scipy(local):
    local.write("models/rates.sql", "{{ eb_sql.rate(ref('units'), 'x', 'n') }}")
    command = ["run", "--vars", "eb_sql_quantile: udf"]
    assert "eb_udf_beta_quantile" in local.dbt(*command, fails=True)
    profiles = yaml.safe_load((local.folder / "profiles.yml").read_text())
    profiles["shop"]["outputs"]["duckdb"]["plugins"] = [{"module": "eb_sql.dbt_plugin"}]
    local.write("profiles.yml", yaml.dump(profiles))
    local.dbt(*command)
