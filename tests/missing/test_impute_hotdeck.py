from decimal import Decimal

import duckdb
import pytest


def test_copies_the_most_similar_row_with_every_digit(db):
    db.define("""FROM (VALUES (0, 1, 9007199254740993, 0.12345678901234567890), (1, 9, 5, 1),
                              (2, 2, NULL, NULL), (3, NULL, NULL, NULL)) v(id, x, big, exact)""")
    result = db.run("impute_hotdeck", ["x", "big", "exact"])
    assert result["big"][2:] == [9007199254740993, None]
    assert result["exact"][2] == Decimal("0.12345678901234567890")


def test_order_by_carries_the_last_value_forward(db):
    db.table(
        Day=[3, 1, 2, 0, 4, 4, 5, 9],
        x=[None, 10, None, None, 40, None, None, None],
        g=[1] * 7 + [2],
    )
    result = db.run("impute_hotdeck", "x", order_by="day", per="g")
    assert result["x"] == [10, 10, 10, None, 40, 10, 40, None]
    with pytest.raises(duckdb.Error, match="order_by and baseline"):
        db.run("impute_hotdeck", "x", order_by="day", baseline="t")
