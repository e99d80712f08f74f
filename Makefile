# Each target sets up what it needs, in a virtual environment inside this folder.
PYTHON ?= python3
SQL = sql examples

# $(call environment,FOLDER,PIP ARGUMENTS)
environment = $(PYTHON) -m venv $(1) && $(1)/bin/python -m pip install --quiet $(2)

.PHONY: demo test test-duckdb-1.5 test-engines lint format bench

demo: .venv/.demo
	.venv/bin/eb-sql demo

test: .venv/.test
	.venv/bin/pytest -q -n auto

test-duckdb-1.5: .venv-duckdb-1.5/.test
	.venv-duckdb-1.5/bin/pytest -q -n auto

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

.venv-duckdb-1.5/.test: pyproject.toml
	$(call environment,$(@D),-e ".[test]" "duckdb==1.5.*" "duckdb-cli==1.5.*") && touch $@
