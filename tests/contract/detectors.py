"""Finds the detectors, and calls one with only what its declared options and traits ask for."""

from functools import cache

import duckdb
import numpy as np
import pytest

import outlier_db
from tests.support import call

XY = ["x0", "x1"]


@cache
def listed():
    with duckdb.connect() as con:
        functions = outlier_db.register(con).functions().filter("kind = 'detector'")
        return functions.to_arrow_table().to_pylist()


#: Traits of the detectors that ask something else than "is this row far from the others?"
SPECIAL = "labelled", "text", "priced", "ordered", "located"
#: What such a detector must be told. Every table of the suite has an `id`.
_REQUIRED = {"label": "id", "time": "id", "location": "id"}


def _only_if(test):
    return pytest.mark.only_if({"test": test})


def takes(*options):
    return _only_if(lambda row: set(options) <= set(row["options"]))


def having(trait):
    return _only_if(lambda row: trait in row["traits"])


def lacking(*traits):
    return _only_if(lambda row: not set(traits) & set(row["traits"]))


def having_any(*traits):
    return _only_if(lambda row: bool(set(traits) & set(row["traits"])))


#: For a test that also holds for the special detectors, which most leave to their own tests.
any_detector = pytest.mark.any_detector
#: For a test of many cases, or one that tries only the code which detectors share.
dealt = pytest.mark.dealt


def cloud(rows=200, seed=0, far=True):
    """Gaussian rows in two columns. The last is far above the others in the second."""
    values = np.random.default_rng(seed).normal(size=(rows, 2))
    if far:
        values[-1] = 0.1, 50
    return values


class Detector:
    def __init__(self, db, row):
        self.db, self.name, self.runs_as = db, row["name"], row["runs_as"]
        self.options, self.traits = row["options"], row["traits"]

    def call(self, source="t", columns=XY, **options):
        required = {name: value for name, value in _REQUIRED.items() if name in self.options}
        if "priced" in self.traits:
            return call(self.name, source, *columns, **options)
        return call(self.name, source, columns, **required | options)

    def run(self, columns=XY, source="t", **options):
        return self.db.query(f"FROM {self.call(source, columns, **options)} ORDER BY id")

    def judge(self, values, **options):
        return self.run(self.db.points(values), **options)
