"""The real data sets and their reference values, which live outside the repository."""

import json
from pathlib import Path

import pandas as pd
import pytest

DATA = Path(__file__).parents[2] / "shared" / "data"
# Those that the docs' examples read.
DATASETS = ["batting_career", "brown_2005", "drwho_episodes", "ecomm_customers"]


def path(name):
    if not DATA.is_dir():
        pytest.skip("the real data sets are not beside this checkout")
    return DATA / name


def dataset(name, folder="csv"):
    return pd.read_csv(path(f"{folder}/{name}.csv"), keep_default_na=False, na_values=[""])


def reference(name):
    return json.loads(path(f"ref/{name}.json").read_text())
