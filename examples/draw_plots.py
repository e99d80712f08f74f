"""Draw the pictures in docs/images, from a simulated shop: python examples/draw_plots.py"""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import eb_sql
from eb_sql import plots

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def shop() -> pd.DataFrame:
    """Products whose true conversion rates average 10%, most of them seldom viewed."""
    sizes = ["Mini", "Small", "Wide", "Tall", "Large", "Slim"]
    looks = ["oak", "red", "blue", "steel", "glass", "pine", "grey", "brass", "cork", "teak"]
    things = ["lamp", "desk", "vase", "shelf", "tray", "stool", "clock", "bowl", "box", "rack"]
    names = [" ".join(words) for words in product(sizes, looks, things)]
    random = np.random.default_rng(4)
    views = np.ceil(random.lognormal(4.7, 1.4, len(names))).astype(int) + 4
    orders = random.binomial(views, random.beta(7, 63, len(names)))
    return pd.DataFrame({"product": names, "orders": orders, "views": views})


def main() -> None:
    result = eb_sql.rate(shop(), "orders", "views")
    for name in plots.__all__:
        figure = Figure(figsize=(7, 4.2), layout="constrained")
        size = [] if name == "intervals" else ["views"]
        getattr(plots, name)(result, *size, ax=figure.subplots())
        figure.savefig(IMAGES / f"{name}.png", dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    main()
