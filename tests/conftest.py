import duckdb
import pytest

import eb_sql


@pytest.fixture(scope="session")
def database():
    database = duckdb.connect()
    eb_sql.install(database, quantile="sql")
    return database


@pytest.fixture
def con(database):
    """A connection with the macros and no Python UDF. Keep tables temporary or registered."""
    with database.cursor() as cursor:
        yield cursor
