"""Time eb_sql beside its baselines in one run, and check that their answers agree."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import duckdb
import psutil

import eb_sql

Job = Callable[[], Any]


@dataclass
class Baseline:
    run: Job
    target: float | None = None
    """How many times faster eb_sql should be. 1 / 1.5 means at most 1.5 times slower."""
    agrees: Callable[[Any, Any], None] | None = None
    """Takes our result and the baseline's, and raises if they differ."""
    seconds: Callable[[Any], float] | None = None
    """Reads the time from the result, for a baseline that times itself in another process."""


@dataclass
class Case:
    name: str
    ours: Job
    baselines: Mapping[str, Baseline] = field(default_factory=dict)
    target_seconds: float | None = None


@dataclass
class Timing:
    seconds: float
    peak_megabytes: float
    result: Any


def database(**tables: Any) -> duckdb.DuckDBPyConnection:
    """A connection with eb_sql installed, and each data frame copied into a table."""
    con = eb_sql.connect()
    for name, frame in tables.items():
        con.register("frame", frame)
        con.execute(f"create table {name} as from frame")
        con.unregister("frame")
    return con


def materialise(con: duckdb.DuckDBPyConnection, query: str) -> Job:
    """A job that stores every row and column of `query`, and returns the table as a relation."""

    def run() -> duckdb.DuckDBPyRelation:
        con.execute(f"create or replace temp table result as {query}")
        return con.table("result")

    return run


def round_trip(con: duckdb.DuckDBPyConnection, script: Callable[[Any], Any], table: str) -> None:
    """A pandas script for data that lives in the database: fetch, compute, store."""
    con.register("answers", script(con.table(table).df()))
    con.execute("create or replace temp table stored as from answers")


def peak_growth(job: Job) -> tuple[float, float, Any]:
    """Seconds, the peak growth of resident memory in MB, and the result of one run."""
    process, finished = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not finished.wait(0.01):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    try:
        result = job()
        seconds = time.perf_counter() - start
        sizes.append(process.memory_info().rss)
    finally:
        finished.set()
        watcher.join()
    return seconds, (max(sizes) - sizes[0]) / 1e6, result


def measure(jobs: list[Job], budget: float = 5.0) -> list[Timing]:
    """Each job's best of up to nine runs, stopping once it has spent `budget` seconds.

    The jobs take turns, so that a slow spell of the machine falls on all of them.
    """
    timings = [Timing(*peak_growth(job)) for job in jobs]
    spent = [timing.seconds for timing in timings]
    for _ in range(8):
        for index, (job, timing) in enumerate(zip(jobs, timings, strict=True)):
            if spent[index] < budget:
                start = time.perf_counter()
                timing.result = job()
                seconds = time.perf_counter() - start
                timing.seconds = min(timing.seconds, seconds)
                spent[index] += seconds
    return timings


HEADER = (
    "| Work | eb_sql | Peak MB | Baseline | Its time | Its peak MB | Speed-up | Target |\n"
    "|---|--:|--:|---|--:|--:|--:|---|"
)


def rows(case: Case) -> list[str]:
    """Run a case, and describe it as rows of a Markdown table."""
    ours, *others = measure([case.ours, *(baseline.run for baseline in case.baselines.values())])
    lead = f"| {case.name} | {ours.seconds:.3f} s | {ours.peak_megabytes:.0f} |"
    if not case.baselines:
        limit = case.target_seconds
        verdict = "" if limit is None else f"{limit} s, {_verdict(ours.seconds <= limit)}"
        return [f"{lead} | | | | {verdict} |"]
    lines = []
    for (name, baseline), theirs in zip(case.baselines.items(), others, strict=True):
        if baseline.agrees:
            baseline.agrees(ours.result, theirs.result)
        seconds = baseline.seconds(theirs.result) if baseline.seconds else theirs.seconds
        peak = "" if baseline.seconds else f"{theirs.peak_megabytes:.0f}"
        ratio, target = seconds / ours.seconds, baseline.target
        verdict = "" if target is None else f"{target:.2g}x, {_verdict(ratio >= target)}"
        lines.append(f"{lead} {name} | {seconds:.3f} s | {peak} | {ratio:.2f}x | {verdict} |")
    return lines


def _verdict(met: bool) -> str:
    return "met" if met else "missed"
