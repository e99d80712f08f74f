"""The arguments that the functions and the command line share: each is described once, here."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

import duckdb

Columns = str | Sequence[str]
Condition = str | Mapping[str, object]

# What a column is used for, which decides how it is read from a text file. When a column has
# several uses, the earliest in this list wins.
Role = Literal["count", "number", "key", "flag", "covariate", "label"]


class Argument(NamedTuple):
    help: str
    role: Role | None = None  # None: the argument names no column


_LATER: dict[str, Role] = {
    **dict.fromkeys(("successes", "trials", "events"), "count"),
    **dict.fromkeys(("exposure", "mean", "n", "variance", "estimate", "se"), "number"),
}

ARGUMENTS = {
    "successes": Argument("Column of successes.", "count"),
    "trials": Argument("Column of trials.", "count"),
    "events": Argument("Column of event counts.", "count"),
    "exposure": Argument("Column of exposure: time, population or expected events.", "number"),
    "mean": Argument("Column of each unit's mean.", "number"),
    "n": Argument("Column of each unit's number of values.", "count"),
    "variance": Argument("Column of each unit's sample variance, empty when n is 1.", "number"),
    "estimate": Argument("Column of estimates.", "number"),
    "se": Argument("Column of standard errors.", "number"),
    "unit": Argument("Column or columns that name the thing being estimated.", "key"),
    "value": Argument("Column of ratings or measurements.", "number"),
    "outcome": Argument("Which rows are successes.", "flag"),
    "parent": Argument("One to three columns that group the units, nearest first.", "key"),
    "priors": Argument("A stored prior table."),
    "covariates": Argument("Columns that the prior depends on; text is a category.", "covariate"),
    "categorical": Argument("Covariates that are categories, though numbers.", "key"),
    "volume": Argument("Let the prior depend on the logarithm of how much data a unit has."),
    "per": Argument("Column or columns whose values are separate segments.", "key"),
    "level": Argument("Width of the credible interval. Default: 0.95."),
    "method": Argument("How the prior is fitted. The first choice is the default."),
    "plug_in": Argument("Treat the fitted prior as known, as textbooks do."),
    "fit_where": Argument("Only these rows fit the prior; all rows are scored.", "flag"),
    "on_invalid": Argument("'null' keeps impossible rows, unscored. Default: 'error'."),
    "alpha": Argument("With beta, a prior to use instead of fitting one."),
    "beta": Argument("With alpha, a prior to use instead of fitting one."),
    "prior_mean": Argument("With prior_sd, a prior to use instead of fitting one."),
    "prior_sd": Argument("With prior_mean, a prior to use instead of fitting one."),
    "variances": Argument("Each unit's variance: moderated (the default), pooled, or its own."),
    "threshold": Argument("A number, or a column of them.", "number"),
    "top": Argument("How many places eb_prob_top is about. Default: 10."),
    "ascending": Argument("Rank the lowest unit first."),
    "control": Argument("Which row of each segment is the control.", "flag"),
    "size": Argument("Column of the trials, exposure, n or se that the model used.", "number"),
    "seed": Argument("Chooses which data are held out. Default: 0."),
    **{
        f"later_{name}": Argument(f"The {name} of a later period, to predict.", role)
        for name, role in _LATER.items()
    },
    "con": Argument("The DuckDB connection on which table names are looked up."),
}


# The keyword options of each function are assembled from these pieces.


class Segments(TypedDict, total=False):
    per: Columns | None
    con: duckdb.DuckDBPyConnection | None


class Level(TypedDict, total=False):
    level: float


class Scoring(Segments, total=False):
    plug_in: bool
    on_invalid: Literal["error", "null"]


class Fitting(Scoring, total=False):
    fit_where: Condition | Collection[Any] | None


class Variances(TypedDict, total=False):
    variances: Literal["moderated", "pooled", "own"]


class CountingFit(Fitting, total=False):
    method: Literal["moments", "mle", "naive"]


class NormalFit(Fitting, total=False):
    method: Literal["moments", "reml", "naive"]


class CountingPrior(CountingFit, total=False):
    alpha: float
    beta: float


class EffectPrior(NormalFit, total=False):
    prior_mean: float
    prior_sd: float


class Terms(Fitting, total=False):
    volume: bool
    categorical: Columns | None


class CountingRegressionPrior(Terms, total=False):
    method: Literal["mle"]


class EffectRegressionPrior(Terms, total=False):
    method: Literal["reml"]


class Ranking(Segments, total=False):
    top: int
    ascending: bool


class MeanPrior(EffectPrior, Variances): ...


class MeanRegressionPrior(EffectRegressionPrior, Variances): ...


class Counting(CountingPrior, Level): ...


class Effect(EffectPrior, Level): ...


class Mean(MeanPrior, Level): ...


class CountingRegression(CountingRegressionPrior, Level): ...


class EffectRegression(EffectRegressionPrior, Level): ...


class MeanRegression(MeanRegressionPrior, Level): ...


class CountingNested(CountingFit, Level): ...


class EffectNested(NormalFit, Level): ...


class MeanNested(EffectNested, Variances): ...


class Applying(Scoring, Level): ...


class Comparing(Segments, Level): ...
