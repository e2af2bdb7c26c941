"""Runs a detector under the contract: what is fitted, what is scored, and what each row is told."""

from dataclasses import dataclass
from importlib import import_module

import numpy as np

from ..detector import Blame, Detector, Domain, Fit, Options, Scores
from ..groups import Array, Groups
from . import flags, reasons, scaling
from .table import Table
from .verdicts import Verdicts


@dataclass(frozen=True)
class _Usable:
    """The rows of a table that are finite, and in the method's domain."""

    table: Table
    rows: Array
    sizes: Array  # for each group

    @classmethod
    def of(cls, table: Table, domain: Domain | None) -> "_Usable":
        is_usable = np.ones(len(table.ids), np.bool_)
        for numbers in table.numbers:
            is_usable &= np.isfinite(numbers)
            if domain:
                is_usable &= domain.holds(numbers)
        rows = np.flatnonzero(is_usable)
        return cls(table, rows, table.groups.select(rows).sizes)

    def within(self, chosen: Array) -> tuple[Array, Table]:
        """The row numbers of the chosen groups, and a table of those groups alone."""
        rows = self.rows if chosen.all() else self.rows[np.repeat(chosen, self.sizes)]
        return rows, self.table.select(rows, chosen)


def judge(options: Options, source: Table, baseline: Table | None = None) -> Verdicts:
    """Judge every row of `source`. The baseline, if any, has the same groups in the same order."""
    detector: Detector = import_module(f"...{options['function']}", __name__).DETECTOR
    domain, needed = detector.domain(options), detector.needed(options)
    scored = _Usable.of(source, domain)
    fitted = scored if baseline is None else _Usable.of(baseline, domain)
    can_judge = (fitted.sizes >= needed) & (scored.sizes > 0)

    verdicts = Verdicts(source)
    _mark_unusable(verdicts, scored, domain)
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
    scales, scaled = scaling.fit(peers, detector.scale(options), baseline is not None)
    categories = np.array([column.is_category for column in table.columns])
    options = {**options, "categories": categories, "ranks": peers.ranks}
    fit = detector.fit(scaled, options)
    scores = fit.scores
    if baseline is not None or scores is None:
        scores = detector.score(fit.model, scaling.apply(scales, table), options)

    verdicts.scores[rows] = scores.values
    if scores.clusters is not None:
        verdicts.clusters[rows] = scores.clusters
    if options["top"]:
        flagged = np.flatnonzero(flags.top(verdicts.scores, source.groups, options["top"])[rows])
    else:
        flagged = np.flatnonzero(_is_flagged(scores, fit, table.groups, options["threshold"]))
    if len(flagged):
        blame = scores.explain(flagged)
        verdicts.flags[rows[flagged]] = True
        verdicts.blame(rows[flagged], blame.columns)
        for index in np.unique(blame.columns).tolist():
            mine = np.flatnonzero(blame.columns == index)
            sentences = _sentences(table, peers, index, scales[index], flagged[mine], blame, mine)
            verdicts.say(rows[flagged[mine]], sentences, np.arange(len(mine)))
    return verdicts


def _is_flagged(scores: Scores, fit: Fit, groups: Groups, threshold: float | None) -> Array:
    if threshold is not None:
        return flags.above(scores.values, threshold)
    if scores.flags is not None:
        return scores.flags
    assert fit.cuts is not None
    return flags.above(scores.values, groups.repeat(fit.cuts))


def _mark_unusable(verdicts: Verdicts, usable: _Usable, domain: Domain | None) -> None:
    """A missing value leaves its row not judged. Failing that, an infinite one flags it."""
    source = usable.table
    if len(usable.rows) == len(source.ids):
        return
    rows = np.delete(np.arange(len(source.ids)), usable.rows)
    cells = np.array([numbers[rows] for numbers in source.numbers])

    def say(is_cause: Array, sentences: list[str]) -> tuple[Array, Array]:
        nonlocal rows, cells
        has = is_cause.any(axis=0)
        told, columns = rows[has], is_cause[:, has].argmax(axis=0)
        verdicts.say(told, sentences, columns)
        rows, cells = rows[~has], cells[:, ~has]
        return told, columns

    say(np.isnan(cells), [reasons.unusable(column) for column in source.columns])
    infinite, columns = say(
        np.isinf(cells), [reasons.infinite(column) for column in source.columns]
    )
    verdicts.scores[infinite], verdicts.flags[infinite] = np.inf, True
    verdicts.blame(infinite, columns)
    if domain:
        say(
            ~domain.holds(cells),
            [reasons.unusable(each, domain.otherwise) for each in source.columns],
        )


def _sentences(
    table: Table,
    peers: Table,
    index: int,
    scale: scaling.Scale,
    rows: Array,
    blame: Blame,
    mine: Array,
) -> list[str]:
    """The reasons for rows that blame one column. `mine` gives their places in `blame`."""
    column, groups, numbers = (
        table.columns[index],
        table.groups.owners(rows),
        table.numbers[index][rows],
    )
    sizes = peers.groups.sizes[groups]
    if column.labels is not None:
        counts = peers.groups.occurrences(peers.numbers[index], groups, numbers).tolist()
        labels = column.labels.take(numbers.astype(np.int64)).to_pylist()
        return [
            reasons.rare_category(column, *facts)
            for facts in zip(labels, counts, sizes.tolist(), strict=True)
        ]

    rests = np.zeros(len(rows)) if table.rests is None else table.rests[index, rows]
    usual = scale.origin[groups], blame.usual[mine] * scale.spread[groups]
    return reasons.far_from_usual(column, (numbers, rests), usual, blame.among, sizes)
