# Each target sets up what it needs, in a virtual environment inside this folder.
PYTHON ?= python3
SQL = sql examples

# $(call environment,FOLDER,PIP ARGUMENTS)
environment = $(PYTHON) -m venv $(1) && $(1)/bin/python -m pip install --quiet $(2)

.PHONY: demo test test-duckdb-1.5 test-engines engine-programs lint format bench

demo: .venv/.demo
	.venv/bin/eb-sql demo

test: .venv/.test
	.venv/bin/pytest -q -n auto

test-duckdb-1.5: .venv-duckdb-1.5/.test
	.venv-duckdb-1.5/bin/pytest -q -n auto

test-engines: .venv-engines/.engines engine-programs
	.venv-engines/bin/pytest -q -n 2 --dist loadfile tests/engines/test_*.py

# PostgreSQL's server, and Java for Spark. Elsewhere than Debian, put initdb and java on the PATH.
apt = { $(SUDO) apt-get update -qq && $(SUDO) apt-get install -qq --yes $(1); }
SUDO = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive
engine-programs:
	command -v initdb || ls /usr/lib/postgresql/*/bin/initdb || $(call apt,postgresql)
	command -v java || $(call apt,default-jre-headless)

lint: .venv/.lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/sqlfmt --check --quiet $(SQL)

format: .venv/.lint
	.venv/bin/ruff format .
	.venv/bin/sqlfmt --quiet $(SQL)

bench: .venv/.bench
	.venv/bin/python -m benchmarks

.venv/.demo: pyproject.toml
	$(call environment,.venv,-e .) && touch $@

.venv/.lint: .venv/.test

.venv/.test .venv/.lint .venv/.bench: .venv/.%: pyproject.toml
	$(call environment,.venv,-e ".[$*]") && touch $@

.venv-engines/.engines: pyproject.toml
	$(call environment,$(@D),-e ".[engines]") && touch $@

.venv-duckdb-1.5/.test: pyproject.toml
	$(call environment,$(@D),-e ".[test]" "duckdb==1.5.*" "duckdb-cli==1.5.*") && touch $@
