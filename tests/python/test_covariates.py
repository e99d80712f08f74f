"""Covariate columns of awkward kinds."""

import pandas as pd
import pytest

import eb_sql

RATE = ("hits", "tries")


def test_a_categorical_of_numbers_is_a_category(units):
    coded = units.assign(team=pd.Categorical(units.team % 3))
    prior = eb_sql.rate_regression_prior(coded, *RATE, ["team"])
    assert list(prior.term) == ["intercept", "team=1", "team=2"]
