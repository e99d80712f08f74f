"""Raw rows: against the bare GROUP BY, and from Parquet under a memory limit."""

import tempfile
from collections.abc import Iterator

from benchmarks.harness import Baseline, Case, database, materialise


def raw_rows(rows: int, units: int) -> str:
    """Rows in no order, whose units have their own true rates and means."""
    return f"""
        select unit, draw < 0.05 + hash(unit) % 100 / 500 as won,
            draw + hash(unit) % 100 / 200 as score
        from (
            select (hash(i) % {units})::int as unit, hash(i + {rows}) % 1000003 / 1000003 as draw
            from range({rows}) as numbers(i)
        )"""


def same_totals(ours, theirs) -> None:
    summary = "count(*), sum(eb_n), round(avg(eb_raw), 9)"
    assert ours.aggregate(summary).fetchall() == theirs.aggregate(summary).fetchall()


def cases(scale: float) -> Iterator[Case]:
    rows, units = int(50e6 * scale), int(1e6 * scale)
    con = database()
    con.execute(f"create table t as {raw_rows(rows, units)}")
    for family, column, totals in [
        ("rate", "won", "avg(won::int) as eb_raw"),
        ("mean", "score", "avg(score) as eb_raw, var_samp(score) as variance"),
    ]:
        bare = f"select unit, count({column}) as eb_n, {totals} from t group by unit"
        yield Case(
            f"`eb_{family}_by`, {rows:,} rows into {units:,} units",
            materialise(con, f"from eb_{family}_by(t, unit, {column})"),
            {"`GROUP BY`": Baseline(materialise(con.cursor(), bare), 1 / 1.5, same_totals)},
        )
    con.close()

    with tempfile.TemporaryDirectory() as folder:
        con = database()
        con.execute(f"set memory_limit = '2GB'; set temp_directory = '{folder}/spill'")

        def from_parquet(rows: int):
            path = f"{folder}/{rows}.parquet"
            con.execute(f"copy (select unit, won from ({raw_rows(rows, rows // 20)})) to '{path}'")
            query = f"copy (from eb_rate_by('{path}', unit, won)) to '{folder}/out.parquet'"
            return lambda: con.execute(query).fetchall()

        rows = int(200e6 * scale)
        yield Case(
            f"`eb_rate_by`, {rows:,} Parquet rows into {rows // 20:,} units, 2 GB limit",
            from_parquet(rows),
            {"a tenth of it": Baseline(from_parquet(rows // 10), 1 / 12)},
        )
