import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

import eb_sql
from eb_sql import plots
from eb_sql.plots.canvas import thinned
from tests.simulate import FAMILIES, INPUTS, simulate


def drawn(plot, *args, **kwargs):
    ax = Figure().subplots()
    assert plot(*args, ax=ax, **kwargs) is ax
    return ax


@pytest.mark.parametrize("family", FAMILIES)
def test_a_right_model_looks_right(family):
    table = simulate(family, 3000)
    result = getattr(eb_sql, family)(table, *INPUTS[family].split(", "))
    size = "se" if family == "effect" else "n"

    seen, expected = drawn(plots.cdf, result, size).lines
    assert abs(seen.get_ydata() - expected.get_ydata()).max() < 0.03

    ax = drawn(plots.prior, result, size)
    bars, outline = (patch.get_data().values for patch in ax.patches)
    assert abs(bars - outline).max() < 5 * bars.max() ** 0.5
    x, height = ax.lines[0].get_data()
    mass = height * np.gradient(x)
    assert np.cov(x, aweights=mass, ddof=0) ** 0.5 == pytest.approx(table["truth"].std(), rel=0.15)

    points = drawn(plots.qq, result, size).collections[0].get_offsets()[100:-100]
    assert abs(points[:, 0] - points[:, 1]).max() < 0.15

    low, high = drawn(plots.funnel, result, size).lines[:2]
    order = np.argsort(low.get_xdata())
    low, high = (np.interp(table[size], *line.get_xydata()[order].T) for line in (low, high))
    assert 0.93 < result["eb_raw"].between(low, high).mean() < 0.98


def test_names_stay_text_and_go_to_the_right_units():
    table = simulate("rate", 40)
    table.index = table["id"].map(r"$\bad{{ {0} $".format).rename("_shop $x$")
    result = eb_sql.rate(table.rename(columns={"n": "$n_$"}), "x", "$n_$")
    ax = drawn(plots.shrinkage, result, "$n_$")
    assert ax.texts[0].get_text() == (result["eb_raw"] - result["eb_estimate"]).abs().idxmax()
    lowest = drawn(plots.intervals, result, top=3, ascending=True)
    labels = [label.get_text() for label in lowest.get_yticklabels()]
    assert labels == list(result["eb_estimate"].nsmallest(3).index)
    for each in (ax, lowest, drawn(plots.funnel, result, "$n_$")):
        each.figure.draw_without_rendering()  # bad mathematics would raise


def test_thinning_keeps_outliers():
    x, y = np.random.default_rng(0).normal(size=(2, 300_000))
    x[123] = 9
    kept = thinned(x, y)
    assert 123 in kept
    assert len(kept) < 15_000


def test_refusals(monkeypatch):
    result = eb_sql.rate(simulate("rate", 20), "x", "n")
    with pytest.raises(eb_sql.Error, match="no column 'eb_family'"):
        plots.prior(simulate("rate", 20), "n")
    with pytest.raises(eb_sql.Error, match="top must be"):
        plots.intervals(result, top=0)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(eb_sql.Error, match="pip install matplotlib"):
        plots.funnel(result, "n")
