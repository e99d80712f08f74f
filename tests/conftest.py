import duckdb
import pytest

from eb_sql.templates import stored_macros


@pytest.fixture(scope="session")
def database():
    database = duckdb.connect()
    for name, definition in stored_macros().items():
        database.execute(f"create macro {name}{definition}")
    return database


@pytest.fixture
def con(database):
    """A connection with the macros and no Python UDF. Keep tables temporary or registered."""
    with database.cursor() as cursor:
        yield cursor
