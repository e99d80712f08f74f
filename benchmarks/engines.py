"""Spark beside its bare groupBy, and PostgreSQL beside a round trip through pandas.

Needs the `engines` extra and PostgreSQL's programs, so it runs only when named.
"""

import io
import tempfile
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
from numpy.testing import assert_allclose

import eb_sql
from benchmarks import baselines, data
from benchmarks.harness import Baseline, Case
from tests.engines import engines, servers


def cases(scale: float) -> Iterator[Case]:
    yield from postgres_cases(scale)
    yield from spark_cases(scale)


def postgres_cases(scale: float) -> Iterator[Case]:
    units = int(1e6 * scale)
    with servers.postgres() as server:
        engine = engines.Postgres(server)
        cursor = engine.cursor
        engine.load("units", pa.Table.from_pandas(data.rates(units)))
        cursor.execute("vacuum analyze units")

        def store(**options: str) -> None:
            query = engine.sql("rate", "units", successes="x", trials="n", **options)
            cursor.execute(f"drop table if exists ours; create table ours as {query}")

        def round_trip() -> None:
            """COPY both ways, with Arrow's CSV reader and writer."""
            pulled = io.BytesIO()
            cursor.copy_expert("copy units to stdout (format csv, header)", pulled)
            table = pd.read_csv(io.BytesIO(pulled.getvalue()), engine="pyarrow")
            engine.load("theirs", pa.Table.from_pandas(baselines.counting("rate", table, "n")))

        def agrees(*_: None) -> None:
            both = "select a.eb_low as a, b.eb_low as b from ours a join theirs b using (id)"
            lows = engine.fetch(both)
            assert len(lows) == units
            assert_allclose(lows.a, lows.b, rtol=1e-6)

        name = f"PostgreSQL, {units:,} long-tailed rates"
        yield Case(name, store, {"pandas + SciPy, and back": Baseline(round_trip, 1, agrees)})
        yield Case(f"{name}, by likelihood", lambda: store(method="mle"))
        yield Case(f"{name}, 1,000 segments", lambda: store(per="id % 1000"))


def spark_cases(scale: float) -> Iterator[Case]:
    rows, units = int(50e6 * scale), int(1e6 * scale)
    with servers.spark() as session, tempfile.TemporaryDirectory() as folder:
        session.conf.unset("spark.sql.shuffle.partitions")
        unit = f"pmod(xxhash64(id), {units})"
        session.range(rows).selectExpr(
            f"{unit} as unit", f"rand(1) < 0.05 + pmod(xxhash64({unit}), 100) / 500 as won"
        ).write.parquet(f"{folder}/rows")
        events = session.read.parquet(f"{folder}/rows")

        def finish(frame) -> None:  # computes every row and column
            frame.write.format("noop").mode("overwrite").save()

        small = session.createDataFrame(pa.Table.from_pandas(data.rates(100)))

        def score_small() -> None:
            finish(eb_sql.rate(small, "x", "n"))

        # The JVM needs a few queries to compile Spark's planner.
        yield Case("Spark, 100 rates, first query of a session", score_small)
        for _ in range(4):
            score_small()
        yield Case("Spark, 100 rates, in a warm session", score_small, target_seconds=5)
        bare = events.selectExpr("unit", "int(won) as hit").groupBy("unit")
        yield Case(
            f"Spark, {rows:,} rows into {units:,} rates",
            lambda: finish(eb_sql.rate_by(events, "unit", "won")),
            {
                "bare groupBy": Baseline(
                    lambda: finish(bare.agg({"*": "count", "hit": "sum"})), 1 / 2
                )
            },
        )
