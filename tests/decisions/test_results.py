"""What all four decisions promise about the table that they are given."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from eb_sql.templates import Macros, tidy
from tests.decisions.posteriors import decide, result

ADDS = {
    "eb_above(r, 0.3{})": ["eb_prob", "eb_qvalue"],
    "eb_below(r, 0.3{})": ["eb_prob", "eb_qvalue"],
    "eb_rank(r, top := 2{})": ["eb_rank", "eb_expected_rank", "eb_prob_top"],
    "eb_versus(r, first{})": [
        "eb_prob_better",
        "eb_diff",
        "eb_diff_low",
        "eb_diff_high",
        "eb_expected_loss",
    ],
}


@pytest.fixture(params=ADDS)
def call(request):
    return request.param


@pytest.fixture
def frame():
    return result("rate", [2, 3, 3, 90], [5, 4, 4, 200], first=[True, False, False, False])


def test_rows_come_back_with_their_columns(con, call, frame):
    names = ["result", "threshold", "control", "top", "per", "level", "ascending", "segment", "m"]
    frame = frame.assign(**dict.fromkeys([*names, "units", "eb__result_", 'a "b".c'], "kept"))
    out = decide(con, frame, call.format(""))
    assert list(out) == list(frame) + ADDS[call]
    assert_frame_equal(out[list(frame)], frame, check_dtype=False)


def test_columns_named_like_parameters_can_be_arguments(con, frame):
    frame = frame.assign(per=0.3, threshold=[1, 1, 2, 2], level=frame["first"], top=7)
    for swapped, plain in [
        ("eb_above(r, per, per := threshold)", "eb_above(r, 0.3, per := id // 2)"),
        ("eb_versus(r, level, per := top)", "eb_versus(r, first)"),
        ("eb_rank(r, top := 1, per := top)", "eb_rank(r, top := 1)"),
    ]:
        assert_frame_equal(decide(con, frame, swapped), decide(con, frame, plain))


def test_rows_without_a_posterior_are_left_out(con, call, frame):
    blank = pd.DataFrame({"id": [4, 5], "eb_estimate": [np.nan, 0.9], "eb_family": "rate"})
    out = decide(con, pd.concat([frame, blank.assign(first=False)]), call.format(""))[ADDS[call]]
    assert out[4:].isna().all(axis=None)
    assert_frame_equal(out[:4], decide(con, frame, call.format(""))[ADDS[call]], check_dtype=False)


def test_empty_input(con, call, frame):
    out = decide(con, frame[:0], call.format(""))
    assert out.empty
    assert list(out) == list(frame) + ADDS[call]


@pytest.mark.parametrize("per", ["(a, b)", "[a, b]"])
def test_segments_are_independent(con, call, frame, per):
    keys = [("x", "y"), ("x", None), (None, "x"), (None, None)]
    parts = [
        frame.assign(a=a, b=b, id=frame.id + 4 * i, eb_sd=frame.eb_sd / (i + 1))
        for i, (a, b) in enumerate(keys)
    ]
    together = decide(con, pd.concat(parts), call.format(f", per := {per}"))
    apart = pd.concat([decide(con, part, call.format("")) for part in parts], ignore_index=True)
    assert_frame_equal(together[ADDS[call]], apart[ADDS[call]], check_exact=True)


@pytest.mark.parametrize("family", ["rate", "mean"])
def test_row_order_and_threads_do_not_matter(con, call, family):
    rng = np.random.default_rng(4)
    a, b = rng.integers(1, 12, (2, 6000))
    frame = result(family, a, b, shop=np.arange(6000) % 40, first=np.arange(6000) < 40)
    outputs = []
    for threads in [1, 4]:
        con.execute(f"set threads = {threads}")
        shuffled = frame.sample(frac=1, random_state=threads)
        outputs.append(decide(con, shuffled, call.format(", per := shop")))
    con.execute("reset threads")
    assert_frame_equal(*outputs, check_exact=True)


def test_a_later_filter_does_not_change_the_answers(con, call, frame):
    everyone = decide(con, frame, call.format(""))
    one = decide(con, frame, call.format("") + " where id = 3")
    assert_frame_equal(one, everyone[3:].reset_index(drop=True), check_dtype=False)


def test_decisions_chain(con, frame):
    con.register("r", frame)
    con.execute("create temp view compared as from eb_versus(r, first)")
    out = con.execute(
        "with likely as (from eb_above(compared, 0.3)) from eb_rank(likely, top := 2) order by id"
    ).df()
    for call in ["eb_above(r, 0.3{})", "eb_rank(r, top := 2{})", "eb_versus(r, first{})"]:
        assert_frame_equal(out[ADDS[call]], decide(con, frame, call.format(""))[ADDS[call]])


@pytest.mark.parametrize(
    ("change", "per", "message"),
    [
        (lambda frame: frame[["id", "first"]], "", "has no column eb_family"),
        (lambda frame: frame.drop(columns="eb_estimate"), "", "has no column eb_estimate"),
        (lambda frame: frame.drop(columns="eb_sd"), "", "has no column eb_sd"),
        (lambda frame: frame.assign(eb_family="ratio"), "", "no posterior has eb_family ratio"),
        (lambda frame: frame.assign(eb_estimate=40), "", "no posterior has .* eb_estimate 40"),
        (lambda frame: frame.assign(eb_sd=-1), "", "no posterior has .* eb_sd -1"),
        (lambda frame: frame, ", per := 'first'", "'first' is text, not a column"),
    ],
)
def test_bad_input_fails_even_under_count(con, call, frame, change, per, message):
    con.register("r", change(frame))
    with pytest.raises(duckdb.Error, match=f"eb_sql: .*{message}"):
        con.execute(f"select count(*) from {call.format(per)}").fetchall()


def test_a_decision_does_not_overwrite_an_earlier_one(con, call, frame):
    con.register("r", decide(con, frame, call.format("")))
    with pytest.raises(duckdb.Error, match=f"already has a column {ADDS[call][0]}"):
        con.execute(f"select count(*) from {call.format('')}").fetchall()


@pytest.mark.parametrize("call", ["eb_rank(r)", "eb_versus(r, first)"])
def test_different_families_are_not_compared(con, call, frame):
    with pytest.raises(duckdb.Error, match="different families"):
        decide(con, frame.assign(eb_family=["rate", "rate", "count", "mean"]), call)


@pytest.mark.parametrize(
    ("name", "argument"), [("above", 0.3), ("below", 0.3), ("rank", 2), ("versus", "first")]
)
def test_dbt_macros_agree_with_stored_ones(con, frame, name, argument):
    query = tidy(getattr(Macros("duckdb"), name)("r", argument, per=["eb_family", "id < 9"]))
    stored = decide(con, frame, f"eb_{name}(r, {argument})")
    assert_frame_equal(decide(con, frame, f"({query})"), stored)


@pytest.mark.parametrize("engine", ["postgres", "spark"])
@pytest.mark.parametrize("name", ["rank", "versus"])
def test_other_engines_refuse_at_compile_time(engine, name):
    with pytest.raises(ValueError, match=f"{name} runs only on DuckDB.*eb_sql.above"):
        getattr(Macros(engine), name)("r", "1")
