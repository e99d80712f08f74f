import pytest

from tests.engines import engines, servers


@pytest.fixture(scope="session")
def duck():
    return engines.DuckDB()


@pytest.fixture(scope="session")
def postgres_server():
    with servers.postgres() as server:
        yield server


@pytest.fixture(scope="session")
def postgres(postgres_server):
    return engines.Postgres(postgres_server)


@pytest.fixture(scope="session")
def spark():
    with servers.spark() as session:
        yield engines.Spark(session)


@pytest.fixture(params=["postgres", "spark"])
def engine(request):
    """Each engine that is compared with DuckDB."""
    return request.getfixturevalue(request.param)
