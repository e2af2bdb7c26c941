"""Runs each contract test for every detector that `outlier.functions()` lists.

A test says what it needs with `@takes(option)`, `@having(trait)` and `@lacking(trait)`.
"""

from collections import Counter

import pytest

from tests.contract.detectors import SPECIAL, Detector, listed


def pytest_generate_tests(metafunc):
    if "detector" in metafunc.fixturenames:
        conditions = [mark.args[0] for mark in metafunc.definition.iter_markers("only_if")]
        chosen = [row for row in listed() if all(holds["test"](row) for holds in conditions)]
        if not metafunc.definition.get_closest_marker("any_detector"):
            chosen = [row for row in chosen if not set(SPECIAL) & set(row["traits"])]
        metafunc.parametrize("detector", chosen, indirect=True, ids=lambda row: row["name"])


@pytest.fixture
def detector(request, db):
    return Detector(db, request.param)


def pytest_collection_modifyitems(config, items):
    """Deals the cases of a `@dealt` test among the detectors, so that each runs a third of them."""
    names, cases = [row["name"] for row in listed()], Counter()

    def is_dealt_out(item):
        if not item.get_closest_marker("dealt") or config.getoption("--all-cases"):
            return False
        name = item.callspec.params["detector"]["name"]
        cases[item.originalname, name] += 1
        return (cases[item.originalname, name] + names.index(name)) % 3 > 0

    items[:] = [item for item in items if not is_dealt_out(item)]
