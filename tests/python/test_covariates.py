"""Covariate columns of awkward kinds."""

import pandas as pd
import pytest

import eb_sql

RATE = ("hits", "tries")


def test_a_categorical_of_numbers_is_a_category(units):
    coded = units.assign(team=pd.Categorical(units.team % 3))
    prior = eb_sql.rate_regression_prior(coded, *RATE, ["team"])
    assert list(prior.term) == ["intercept", "team=1", "team=2"]


@pytest.mark.parametrize("form", ["${}", "{}.5%", "-{} €"])
def test_amounts_are_not_taken_for_a_category(units, tmp_path, form):
    priced, file = units.assign(price=units.team.map(form.format)), tmp_path / "priced.csv"
    priced.to_csv(file, index=False)
    for source in (priced, file):
        with pytest.raises(eb_sql.Error, match=r"'price' has .*Remove the signs"):
            eb_sql.rate_regression(source, *RATE, ["price"])
    assert len(eb_sql.rate_regression_prior(file, *RATE, categorical="price")) == 8
    with pytest.raises(eb_sql.Error, match=r"not a number\. Remove the currency or percent signs"):
        eb_sql.mean_by(file, "kind", "price")


@pytest.mark.parametrize(("fitted", "applied"), [(int, float), (float, int)])
def test_a_code_is_the_same_as_an_integer_or_a_float(units, fitted, applied):
    first, later = units.astype({"team": fitted}), units.astype({"team": applied})
    prior = eb_sql.rate_regression_prior(first, *RATE, categorical="team")
    got, expected = (eb_sql.rate_regression_apply(t, prior, *RATE) for t in (later, first))
    assert list(got.eb_estimate) == pytest.approx(list(expected.eb_estimate))


def test_gaps_in_a_category_are_explained_without_sql(units):
    units.loc[3, "kind"] = None
    with pytest.raises(eb_sql.Error, match=r"^covariate 'kind' has no value.*--on-invalid null"):
        eb_sql.rate_regression(units, *RATE, ["kind"])
    kept = eb_sql.rate_regression(units, *RATE, ["kind"], on_invalid="null")
    assert list(kept.index[kept.eb_status == "invalid"]) == [3]
    units.loc[3, "score"] = None
    assert eb_sql.effect_regression(units, "score", "spread", ["kind"]).eb_status[3] == "no_data"


def test_a_term_from_sql_needs_a_column_of_its_name(con, units, tmp_path):
    table = units.rename(columns={"tries": "n"})
    con.register("t", table)
    prior = con.sql("from eb_rate_regression_prior(t, hits, n, ln(n))").df()
    table.to_csv(tmp_path / "t.csv")
    for source in (table, tmp_path / "t.csv", con.table("t")):
        with pytest.raises(eb_sql.Error, match=r"term 'ln\(n\)'.*column of exactly that name.$"):
            eb_sql.rate_regression_apply(source, prior, "hits", "n")
    got = eb_sql.rate_regression_apply(con.sql("select *, ln(n) from t").df(), prior, "hits", "n")
    expected = con.sql("from eb_rate_regression(t, hits, n, ln(n)) order by id").df()
    assert list(got.eb_estimate) == pytest.approx(list(expected.eb_estimate))
