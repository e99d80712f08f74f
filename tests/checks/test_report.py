import base64
import html
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import eb_sql
from eb_sql.cli import main
from eb_sql.plots import fit
from tests.simulate import simulate


def queries(page):
    return [html.unescape(text) for text in re.findall(r"<pre>(.*?)</pre>", page, re.DOTALL)]


def test_the_command_writes_a_page_whose_sql_gives_its_result(con, tmp_path):
    table = simulate("rate", 300)
    table["name"] = [f"<script>$a_$ & 東京\x01{number}" for number in table["id"]]
    source, page, output = (tmp_path / name for name in ("it's.csv", "page.html", "out.parquet"))
    table.rename(columns={"n": "<i>n"}).to_csv(source, index=False)
    flags = f"--successes x --trials <i>n --above 0.2 --top 3 -o {output} --report {page}"
    assert main(["rate", str(source), *flags.split()]) == 0

    text, result = page.read_text(encoding="utf-8"), pd.read_parquet(output)
    assert "<script>" not in text
    assert "<i>n" not in text
    best = result.loc[result["eb_estimate"].idxmax()]
    assert f"東京 {best['id']}: {best['eb_estimate']:.1%}" in text
    images = re.findall(r'(?:src|href)="([^#].*?)"', text)
    assert len(images) == 6
    for image in images:
        svg = ElementTree.fromstring(base64.b64decode(image.split("svg+xml;base64,")[1]))
        assert not [node for node in svg.iter() if node.tag.endswith("script")]
    again = con.execute(queries(text)[-1]).df().sort_values("id")
    for column in ("eb_estimate", "eb_prob", "eb_prob_top"):
        np.testing.assert_allclose(again[column], result[column], atol=1e-6)


def test_every_call_on_a_page_about_raw_rows_runs(con, tmp_path):
    rng = np.random.default_rng(0)
    unit = np.arange(200).repeat(np.arange(200) // 4 + 1)
    rows = pd.DataFrame({"n": unit, "shop": unit > 3, "y": rng.normal(np.log1p(unit) / 2, 2)})
    eb_sql.mean_by.report(tmp_path / "page.html", rows, "n", "y", per="shop")
    con.register("my_data", rows)
    found = [q for q in queries((tmp_path / "page.html").read_text()) if "kind" not in q]
    assert "eb_mean_nested(" in found[0]
    assert "eb_mean_regression(" in found[1]
    assert {len(con.execute(query).df()) for query in found} == {200}


@pytest.mark.parametrize(
    ("function", "options", "row"),
    [
        (eb_sql.effect_regression, {"covariates": "g"}, "covariates (this report)"),
        (eb_sql.effect_nested, {"parent": "g"}, "parent (this report)"),
    ],
)
def test_the_backtest_includes_the_model_in_use(tmp_path, function, options, row):
    function.report(
        tmp_path / "page.html", simulate("effect", 30, segments=5), "y", "se", **options
    )
    assert row in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("x", "n", "words"),
    [
        ([], [], "no backtest"),
        ([0] * 12, [9] * 12, "no_events"),
    ],
)
def test_degenerate_tables(tmp_path, x, n, words):
    eb_sql.rate.report(tmp_path / "page.html", pd.DataFrame({"x": x, "n": n}), "x", "n")
    text = re.sub(r'src=".*?"', "", (tmp_path / "page.html").read_text())
    assert words in text
    assert "Read with care" in text
    assert not re.search(r"\b(nan|None|inf)\b", text)


def test_nothing_is_half_written(tmp_path, monkeypatch):
    page, table = tmp_path / "page.html", simulate("rate", 20)
    page.write_text("x,n\n1,2\n")
    with pytest.raises(eb_sql.Error, match="never overwritten"):
        eb_sql.rate.report(page, page, "x", "n")
    with pytest.raises(eb_sql.Error, match=r"must end in \.html"):
        eb_sql.rate.report(tmp_path / "page.pdf", table, "x", "n")
    with pytest.raises(eb_sql.Error, match="fits no estimates"):
        eb_sql.rate_prior.report(page, table, "x", "n")
    monkeypatch.setattr(fit, "funnel", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        eb_sql.rate.report(page, table, "x", "n")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["x,n\n1,2\n"]
