"""One self-contained page about a result, for someone who was not there."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2
import pyarrow as pa

from eb_sql import frames, running, sources
from eb_sql.call import Call
from eb_sql.errors import Error
from eb_sql.files import File, writing
from eb_sql.installing import VERSION
from eb_sql.plots import canvas, estimates, fit
from eb_sql.reporting import words
from eb_sql.reporting.study import Study

SUFFIXES = [".html", ".htm"]


def run(call: Call, path: str | PathLike[str]) -> None:
    """Fit the model of `call`, and write its report."""
    tables = [sources.identify(t, call.con) for t in (call.source, call.given.get("priors"))]
    prepare(call, path, [table.path for table in tables if isinstance(table, File)])
    write(page(call, frames.to_arrow(running.run_to_arrow(call))), path)


def write(text: str, path: str | PathLike[str]) -> None:
    with writing.whole(path) as draft:
        draft.write_text(text, encoding="utf-8")


def prepare(call: Call, path: str | PathLike[str], inputs: Sequence[str | PathLike[str]]) -> None:
    """Refuse a report that cannot be made, before any work is done."""
    if not call.estimates:
        raise Error(f"{call.name} fits no estimates to report on. Use a model, such as rate.")
    writing.check_destination(path, inputs, SUFFIXES)
    canvas.require_matplotlib()


def page(call: Call, result: pa.Table, decisions: Sequence[Call] = ()) -> str:
    """The report on `result`, which `call` and then `decisions` gave."""
    study = Study(call, result, decisions)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        version=VERSION, images=_images(study), **words.contents(study)
    )


def _images(study: Study) -> dict[str, str]:
    drawings: dict[str, Callable[..., Any]] = {
        "shrinkage": estimates.shrinkage,
        "intervals": partial(estimates.intervals, ascending=study.ascending),
        "funnel": fit.funnel,
        "prior": fit.prior,
        "cdf": fit.cdf,
        "qq": fit.qq,
    }
    return {name: _image(partial(draw, study.units)) for name, draw in drawings.items()}


def _image(draw: Callable[..., Any]) -> str:
    """A drawing as a data address. Its text stays text, so the reader's fonts show any script."""
    import matplotlib.style
    from matplotlib.figure import Figure

    settings = {"svg.fonttype": "none", "svg.hashsalt": "eb_sql", "font.size": 10.5}
    svg = io.BytesIO()
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(figsize=(6, 4.2), layout="constrained")
        draw(figure.subplots())
        figure.savefig(svg, format="svg", dpi=130, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
