import duckdb
import pytest

GOOD = "(3, 10, 1), (5, 20, 2), (9, 12, 1)"
GIVEN = "prior_mean := 5, prior_sd := 1"


def table(*rows):
    values = ", ".join([GOOD, *rows])
    return f"with t as (select columns(*)::double from (values {values}) v(a, b, c))"


IMPOSSIBLE = [
    ("eb_rate(t, a, b", "(11, 10, 1)", "successes exceed trials.*a = 11.0, b = 10.0"),
    ("eb_rate(t, a, b", "(1, 0, 1)", "successes exceed trials"),
    ("eb_rate(t, a, b", "(-1, 10, 1)", "negative.*a = -1.0"),
    ("eb_rate(t, a, b", "('nan'::double, 10, 1)", "NaN.*a = nan"),
    ("eb_rate(t, a, b", "(1, 'inf'::double, 1)", "infinite.*b = inf"),
    ("eb_rate(t, a, b", "(null, 10, 1)", "a = NULL.*coalesce"),
    ("eb_count(t, a, b", "(2, 0, 1)", "events but no exposure"),
    ("eb_mean(t, a, b, c", "(1, 5, -2)", "variance is negative.*c = -2.0"),
    ("eb_mean(t, a, b, c", "(null, 5, 2)", "mean is NULL"),
    ("eb_effect(t, a, c", "(1, 5, -2)", "standard error is negative"),
    ("eb_effect(t, a, c", "(1, 5, 'nan'::double)", "c = nan"),
    ("eb_effect(t, a, c", "(1, 5, null)", "no standard error"),
    ("eb_rate_by(t, b, c - 1", "(1, 5, 7)", "outcome is not 0 or 1.* = 6.0"),
    ("eb_mean_by(t, b, a", "('inf'::double, 5, 7)", "a = inf"),
    ("eb_count_by(t, b, a, c", "(-1, 5, 7)", "negative"),
]


@pytest.mark.parametrize(("call", "row", "message"), IMPOSSIBLE)
def test_impossible_rows(con, call, row, message):
    for selected in ("count(*)", "b"):
        with pytest.raises(duckdb.Error, match=f"in 2 rows, .*{message}.*on_invalid"):
            con.execute(f"{table(row, row)} select {selected} from {call})").fetchall()
    columns = "eb_status, eb_estimate, eb_low, eb_weight"
    kept = con.execute(
        f"{table(row)} select {columns} from {call}, on_invalid := 'null') order by eb_estimate"
    ).fetchall()
    clean = con.execute(f"{table()} select {columns} from {call}) order by eb_estimate").fetchall()
    assert kept[3:] == [("invalid", None, None, None)]
    assert [row[1:] for row in kept[:3]] == [pytest.approx(row[1:]) for row in clean]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("eb_rate(t, a, b, method := 'reml')", "method must be moments or mle or naive, not reml"),
        ("eb_rate(t, a, b, level := 95)", "level must lie between 0 and 1.*95"),
        ("eb_rate(t, a, b, level := null)", "level must lie.*not NULL"),
        ("eb_rate(t, a, b, on_invalid := 'skip')", "on_invalid must be.*skip"),
        ("eb_mean(t, a, b, c, variances := 'equal')", "variances must be.*equal"),
        ("eb_rate(t, a, b, alpha := 1)", "needs both alpha and beta"),
        ("eb_rate(t, a, b, alpha := 0, beta := 1)", "positive"),
        ("eb_rate(t, a, b, alpha := 1e6, beta := 1e-12)", "at most 1e12 times beta"),
        ("eb_effect(t, a, c, prior_mean := 0, prior_sd := -1)", "prior_sd not negative"),
        ("eb_rate(t, a, b, alpha := 1, beta := 1, method := 'mle')", "not fitted"),
        ("eb_rate(t, hits, b)", '"hits"'),
        ("eb_rate(t, 'a', b, on_invalid := 'null')", "'a' is text, not a column"),
        ("eb_rate(t, a, b, per := 'c')", "'c' is text"),
        ("eb_mean_by(t, ['b', 'c'], a)", "is text"),
        ("eb_rate(t, a, b, fit_where := 'b>10')", "'b>10' is text, not a condition"),
        ("eb_rate(t, a, b, alpha := 1, beta := 2, fit_where := b > 10)", "Drop fit_where"),
        ("eb_count_by(t, c, a, b, alpha := 1, beta := 2, fit_where := b > 10)", "Drop fit_where"),
        (
            f"eb_mean(t, a, b, c, {GIVEN}, fit_where := b > 10, variances := 'own')",
            "Drop fit_where",
        ),
        ("eb_rate_prior(t, b, a)", "in 3 rows"),
        ("eb_rate(t, a || ' hits', b)", "not a number.*3.0 hits"),
        ("eb_count(scored, a, b)", "already has a column named eb_raw"),
    ],
)
def test_misuse(con, call, message):
    with pytest.raises(duckdb.Error, match=message):
        con.execute(
            f"{table()}, scored as (from eb_rate(t, a, b)) select count(*) from {call}"
        ).df()


@pytest.mark.parametrize("call", ["eb_rate(t, a, b)", "eb_count(t, a, b)", "eb_mean(t, a, b, c)"])
def test_rows_without_data_get_the_prior(con, call):
    columns = "eb_raw, eb_estimate, eb_prior_mean, eb_weight, eb_status, eb_low < eb_high"
    empty = table("(0, 0, null)", "(null, null, null)", "(null, 0, null)")
    got = con.execute(f"{empty} select {columns} from {call} where eb_raw is null").fetchall()
    mean = pytest.approx(
        con.execute(f"{table()} select eb_prior_mean from {call}").fetchall()[0][0]
    )
    assert got == [(None, mean, mean, 0, "no_data", True)] * 3


@pytest.mark.parametrize(
    "call",
    [
        "eb_rate(e, a, b, method := 'mle')",
        "eb_mean_by(e, b, a)",
        "eb_effect_prior(e, a, c)",
        "eb_count(e, a, b, per := c)",
    ],
)
def test_empty_table(con, call):
    assert con.execute(f"{table()}, e as (from t limit 0) from {call}").fetchall() == []


NAMES = ["two words", "Ünï", "select", 'a"b', "it's", "level", "per", "source", "segment", "trials",
         "n", "method", "alpha", "fits", "source_row", "status", "unit", "value"]  # fmt: skip


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def test_any_column_name_in_any_role(con):
    expected = con.execute(
        f"{table()} select eb_estimate from eb_rate(t, a, b, per := c) order by 1"
    ).fetchall()
    for start in range(0, len(NAMES), 3):
        a, b, c = map(quoted, NAMES[start : start + 3])
        renamed = f"{table()}, u({a}, {b}, {c}) as (from t)"
        got = con.execute(
            f"{renamed} from eb_rate(u, {a}, {b}, per := {c}) order by eb_estimate"
        ).df()
        assert list(got.columns[:3]) == NAMES[start : start + 3]
        assert got.eb_estimate.tolist() == pytest.approx([row[0] for row in expected])
        by = con.execute(f"{renamed} from eb_mean_by(u, {a}, {b}, per := {c})").df()
        assert list(by.columns[:3]) == [NAMES[start], NAMES[start + 2], "eb_n"]


@pytest.mark.parametrize("name", ["source", "priors", "sums", "eb__rows", "eb__input", "My Täble"])
def test_any_table_name(con, name):
    con.execute(f'create temp table "{name}" as {table()} from t')
    assert len(con.execute(f'from eb_rate("{name}", a, b)').fetchall()) == 3
    assert len(con.execute(f'from eb_mean_by("{name}", c, a)').fetchall()) == 2
    con.execute(f'create temp table p as from eb_rate_prior("{name}", a, b)')
    assert len(con.execute(f'from eb_rate_apply("{name}", p, a, b)').fetchall()) == 3


@pytest.mark.parametrize("unit", ['(b, "My c")', '[b, "My c"]'])
def test_units_of_several_columns(con, unit):
    got = con.execute(
        f"""{table()}, u as (select *, c "My c", 'x' g, 1 h from t)
        from eb_mean_by(u, {unit}, a, per := (g, h)) order by b"""
    ).df()
    assert list(got.columns[:5]) == ["b", "My c", "g", "h", "eb_n"]
    assert got.iloc[0, :5].tolist() == [10, 1, "x", 1, 1]


def test_a_source_that_changes_between_reads_loses_no_row(con):
    query = """with t as (select (random() * 1000)::int x, 1000 n from range(5000))
        select count(*), count(*) filter (eb_raw = x / n) from eb_rate(t, x, n)"""
    assert con.execute(query).fetchall() == [(5000, 5000)]


def test_fit_where_picks_the_variances_under_a_given_prior(con):
    query = f"{table()} select sum(eb_sd) from eb_mean(t, a, b, c, {GIVEN}, fit_where := {{}})"
    some, every = (con.execute(query.format(rows)).fetchall() for rows in ("c = 1", "true"))
    assert some < every
