"""Raw rows: against the bare GROUP BY, and from Parquet under a memory limit."""

import tempfile
from collections.abc import Iterator

from benchmarks.harness import Baseline, Case, database, materialise


def raw_rows(rows: int, units: int, order: str = "shuffled") -> str:
    """Rows whose units have their own true rates and means."""
    unit = f"hash(i) % {units}" if order == "shuffled" else f"i * {units} // {rows}"
    return f"""
        select unit, draw < 0.05 + hash(unit) % 100 / 500 as won,
            draw + hash(unit) % 100 / 200 as score
        from (
            select ({unit})::int as unit, hash(i + {rows}) % 1000003 / 1000003 as draw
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

        def written(query: str):
            return lambda: con.execute(f"copy ({query}) to '{folder}/out.parquet'").fetchall()

        rows = int(200e6 * scale)
        whole, tenth = f"'{folder}/whole.parquet'", f"'{folder}/tenth.parquet'"
        for order in ("sorted", "shuffled"):
            for path, size in [(whole, rows), (tenth, rows // 10)]:
                events = raw_rows(size, size // 20, order)
                con.execute(f"copy (select unit, won from ({events})) to {path}")
            bare = f"select unit, count(won), avg(won::int) from {whole} group by unit"
            yield Case(
                f"`eb_rate_by`, {rows:,} {order} Parquet rows into {rows // 20:,} units, in 2 GB",
                written(f"from eb_rate_by({whole}, unit, won)"),
                {
                    "a tenth": Baseline(written(f"from eb_rate_by({tenth}, unit, won)"), 1 / 12),
                    "`GROUP BY`": Baseline(written(bare)),
                },
            )
