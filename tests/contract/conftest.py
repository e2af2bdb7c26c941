"""Runs each contract test for every detector that `outlier.functions()` lists.

A test says what it needs with `@takes(option)`, `@having(trait)` and `@lacking(trait)`.
"""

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
