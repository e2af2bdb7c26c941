"""What a scan prints: the counts, why rows were not judged, and the highest scores."""

from collections.abc import Mapping, Sequence
from typing import Any

import duckdb

from ..queries import identifier

_CAUSES_SHOWN = 5


def describe(
    result: duckdb.DuckDBPyRelation, method: str, options: Mapping[str, Any], show: int
) -> str:
    [(rows, flagged, not_judged)] = result.aggregate(
        "count(*), count(*) FILTER (is_outlier), count(*) FILTER (is_outlier IS NULL)"
    ).fetchall()
    per = options.get("per", [])
    lines = [
        f"{method} on {', '.join(options['columns'])}" + (f" per {', '.join(per)}" if per else ""),
        f"{rows:,} rows: {flagged:,} flagged ({flagged / max(rows, 1):.2%}),"
        f" {rows - flagged - not_judged:,} normal, {not_judged:,} not judged",
    ]
    lines += [f"  {count:>9,}  {cause}" for cause, count in causes(result)[:_CAUSES_SHOWN]]
    if flagged and show > 0:
        first = result.columns[0]
        shown = list(dict.fromkeys([first, *per]))
        top = (
            result.project("row_number() OVER () AS __outlier_row, *")
            .filter("is_outlier")
            .order("outlier_score DESC, __outlier_row")
            .limit(show)
            .project(
                "__outlier_row::VARCHAR, format('{:,.2f}', outlier_score), "
                + "".join(f"coalesce({identifier(name)}::VARCHAR, ''), " for name in shown)
                + "outlier_reason"
            )
        )
        lines += ["", *_aligned([("row", "score", *shown, "reason"), *top.fetchall()])]
    return "\n".join(map(_printable, lines))


def causes(result: duckdb.DuckDBPyRelation) -> list[tuple[str, int]]:
    """Why rows were not judged, most frequent first."""
    counted = result.filter("is_outlier IS NULL").aggregate("outlier_reason, count(*) AS n")
    return counted.order("n DESC, outlier_reason").fetchall()


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if place < 2 else cell.ljust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def _printable(line: str) -> str:
    """Control characters in users' text would steer the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)
