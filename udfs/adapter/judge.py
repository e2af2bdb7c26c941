"""Runs a detector under the contract: what is fitted, what is scored, and what each row is told."""

from dataclasses import dataclass
from importlib import import_module
from typing import cast

import numpy as np

from ..detector import Blame, Detector, Options
from ..groups import Array, Groups
from . import flags, reasons, scaling
from .table import Table
from .verdicts import Verdicts


@dataclass(frozen=True)
class _Usable:
    """The finite rows of a table."""

    table: Table
    rows: Array
    sizes: Array  # for each group

    @classmethod
    def of(cls, table: Table) -> "_Usable":
        rows = np.flatnonzero(table.is_finite())
        return cls(table, rows, table.groups.select(rows).sizes)

    def within(self, chosen: Array) -> tuple[Array, Table]:
        """The row numbers of the chosen groups, and a table of those groups alone."""
        rows = self.rows if chosen.all() else self.rows[np.repeat(chosen, self.sizes)]
        return rows, self.table.select(rows, Groups.of_sizes(self.sizes[chosen]))


def judge(source: Table, baseline: Table | None, options: Options) -> Verdicts:
    """Judge every row of `source`. The baseline, if any, has the same groups in the same order."""
    detector = cast(Detector, import_module(f"...{options['function']}", __name__))
    scored = _Usable.of(source)
    fitted = scored if baseline is None else _Usable.of(baseline)
    needed = detector.needed(options)
    can_judge = (fitted.sizes >= needed) & (scored.sizes > 0)

    verdicts = Verdicts(source)
    _mark_not_finite(verdicts, source, scored.rows)
    if not can_judge.all():
        sentences = [reasons.too_few(needed, baseline is not None), reasons.NOT_IN_BASELINE]
        is_absent = np.repeat(
            (fitted.table.groups.sizes == 0)[~can_judge], scored.sizes[~can_judge]
        )
        verdicts.say(scored.within(~can_judge)[0], sentences, is_absent)
    if not can_judge.any():
        return verdicts

    rows, table = scored.within(can_judge)
    peers = table if baseline is None else fitted.within(can_judge)[1]
    scales, scaled = scaling.fit(peers, options["scale"])
    fit = detector.fit(scaled, options)
    if baseline is None:
        scores = fit.scores
    else:
        scores = detector.score(fit.model, scaling.apply(scales, table), options)

    verdicts.scores[rows] = scores.values
    if options["top"]:
        is_flagged = flags.top(verdicts.scores, source.groups, options["top"])[rows]
    else:
        given = options["threshold"]
        is_flagged = flags.above(
            scores.values, table.groups.repeat(fit.cuts) if given is None else given
        )
    flagged = np.flatnonzero(is_flagged)
    if len(flagged):
        blame = scores.explain(flagged)
        verdicts.flags[rows[flagged]] = True
        verdicts.blame(rows[flagged], blame.columns)
        sentences = _sentences(table, flagged, blame, scales, peers.groups.sizes)
        verdicts.say(rows[flagged], sentences, np.arange(len(flagged)))
    return verdicts


def _mark_not_finite(verdicts: Verdicts, source: Table, finite: Array) -> None:
    """A missing value leaves its row not judged. Failing that, an infinite one flags it."""
    if len(finite) == len(source.ids):
        return
    rows = np.delete(np.arange(len(source.ids)), finite)
    cells = np.array([numbers[rows] for numbers in source.numbers])
    is_missing = np.isnan(cells)
    lacks = is_missing.any(axis=0)
    sentences = [reasons.missing(column) for column in source.columns]
    verdicts.say(rows[lacks], sentences, is_missing[:, lacks].argmax(axis=0))

    rows, columns = rows[~lacks], np.isinf(cells[:, ~lacks]).argmax(axis=0)
    verdicts.scores[rows], verdicts.flags[rows] = np.inf, True
    verdicts.blame(rows, columns)
    verdicts.say(rows, [reasons.infinite(column) for column in source.columns], columns)


def _sentences(
    table: Table, rows: Array, blame: Blame, scales: list[scaling.Scale], peers: Array
) -> list[str]:
    groups = table.groups.owners(rows)
    facts = np.zeros((len(rows), 4))
    for index in np.unique(blame.columns):
        mine, scale = blame.columns == index, scales[index]
        facts[mine, 0] = table.numbers[index][rows[mine]]
        if table.rests is not None:
            facts[mine, 1] = table.rests[index, rows[mine]]
        facts[mine, 2] = scale.origin[groups[mine]]
        facts[mine, 3] = blame.usual[mine] * scale.spread[groups[mine]]
    return [
        reasons.far_from_usual(
            table.columns[column], (number, rest), (origin, offset), blame.among, count
        )
        for column, (number, rest, origin, offset), count in zip(
            blame.columns.tolist(), facts.tolist(), peers[groups].tolist(), strict=True
        )
    ]
