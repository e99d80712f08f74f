import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def units():
    """Sixty units, with the inputs of all four families."""
    random = np.random.default_rng(3)
    size = 60
    trials = random.integers(5, 400, size)
    kind = random.choice(["a", "b", "c"], size)
    rate = random.beta(8 + 6 * (kind == "c"), 24)
    return pd.DataFrame(
        {
            "id": [f"u{i:02}" for i in range(size)],
            "region": random.choice(["north", "south"], size),
            "kind": kind,
            "team": random.integers(0, 8, size),
            "age": random.normal(30, 5, size).round(2),
            "hits": random.binomial(trials, rate),
            "tries": trials,
            "score": random.normal(10 * rate, 1).round(3),
            "spread": random.uniform(0.5, 2, size).round(2),
        }
    )
