"""The default detector: sql/default/detect.sql says what its members are and how they combine."""

from dataclasses import dataclass

import numpy as np

from .. import ordering
from ..detector import Blame, Detector, Fit, Model, Options, Scores, nested, per_group, unnested
from ..fences import tail_fence
from ..groups import Array, Groups, Rows
from ..neighbours.neighbourhood import explainer
from . import context, rarity, shapes
from .remoteness import REFERENCE_ROWS, remoteness

_SAMPLE = 4096
#: A cell this many standard deviations off needs no other to explain it.
_PLAIN = 5
#: Remoteness assumes least about the data, and the worst cell most.
_SHARES = 2, 1, 0.5
#: How far out each fence lies: see `tail_fence`.
_TOTAL_REACH, _REMOTE_REACH, _CELL_REACH = 4.5, 7.0, 4.0


@dataclass(frozen=True)
class _Cells:
    """Rows with their numbers first. There is always a number, if only a constant one."""

    numbers: Rows
    categories: Array  # (columns, n)
    places: Array  # each of these columns' place in the call

    @classmethod
    def of(cls, rows: Rows, options: Options) -> "_Cells":
        is_category, columns = options["categories"], rows.values.T
        numbers, places = columns[~is_category], np.argsort(is_category, kind="stable")
        if not len(numbers):
            numbers, places = np.zeros((1, len(rows.values))), np.append(0, places)
        np.clip(numbers, -1e100, 1e100, out=numbers)
        return cls(Rows(numbers.T, rows.groups), columns[is_category], places)

    def select(self, rows: Array) -> "_Cells":
        return _Cells(self.numbers.select(rows), self.categories[:, rows], self.places)

    def joined(self, numbers: Rows) -> Rows:
        if not len(self.categories):
            return numbers
        return Rows(np.concatenate((numbers.values.T, self.categories)).T, numbers.groups)


def fit(rows: Rows, options: Options) -> Fit:
    seed, whole = options["seed"], _Cells.of(rows, options)
    drawn = ordering.sample(rows, _SAMPLE, seed)
    groups = drawn.groups
    sample = _Cells.of(Rows(drawn.values[ordering.shuffle(groups, seed)], groups), options)
    numbers = shapes.completed(sample.numbers, seed)

    reference = sample.joined(numbers).select(np.flatnonzero(groups.places() < REFERENCE_ROWS))
    remote = remoteness(reference, sample.joined(numbers), numbers.values.shape[1])
    core = shapes.of_lower_half(numbers, remote)
    surroundings = context.fit(whole.numbers, whole.categories)
    residuals = context.residuals(surroundings, sample.numbers, sample.categories)
    residuals = numbers if residuals is sample.numbers else shapes.completed(residuals, seed)
    relations = shapes.robust(residuals, remote)

    members = remote, shapes.distances(core, numbers), _worst_cell(relations, residuals)
    model = {"reference": reference, **_calibrated(members, groups, rows.groups.sizes)}
    model |= nested("core", core) | nested("relations", relations) | nested("context", surroundings)
    model |= nested("rarity", rarity.fit(whole.categories, rows.groups))
    return Fit(model, None, np.ones(len(groups)))


def _worst_cell(relations: Model, residuals: Rows) -> Array:
    """It counts for less in a row with many cells off, which may belong to a wider cluster."""
    cells = np.abs(shapes.cells(relations, residuals)[0])
    return cells.max(axis=0) / np.maximum(np.count_nonzero(cells > 3, axis=0) / 3, 1)


def _calibrated(members: tuple[Array, ...], groups: Groups, sizes: Array) -> Model:
    """Each member's weight, and for the total and the two alarms a typical value and a reach."""
    weights = []
    for scores, share in zip(members, _SHARES, strict=True):
        highest = groups.lower_quantile(groups.sort(scores), 0.99)
        tame = np.minimum(scores, groups.repeat(highest))
        spread = np.sqrt(groups.mean((tame - groups.repeat(groups.mean(tame))) ** 2))
        weights.append(share / np.maximum(spread, 0.2))
    total = sum(groups.repeat(weight) * each for weight, each in zip(weights, members, strict=True))

    # The floors keep the cuts off tables of few different rows, whose scores hardly spread.
    floor = np.minimum(0.7 * np.sqrt(sizes), 4)
    typical, reach = tail_fence(total, groups, _TOTAL_REACH)
    tail = groups.lower_quantile(groups.sort(total), 0.99) - typical
    fences = [(typical, np.maximum.reduce([reach, 1.1 * tail, 3 * floor]))]
    typical, reach = tail_fence(members[0], groups, _REMOTE_REACH)
    fences.append((typical, np.maximum(reach, floor)))
    # Where large residuals are common, the cut moves out, but not so far that they hide each other.
    typical, reach = tail_fence(members[2], groups, _CELL_REACH)
    tail = groups.lower_quantile(groups.sort(members[2]), 0.98) - typical
    fences.append((typical, np.maximum(np.clip(2.5 * tail, reach, 1.5 * reach), floor)))
    return per_group(weights=np.column_stack(weights), fences=np.array(fences).transpose(2, 0, 1))


def score(model: Model, rows: Rows, options: Options) -> Scores:
    cells, groups, core = _Cells.of(rows, options), rows.groups, unnested("core", model)
    numbers = shapes.filled(core, cells.numbers)
    residuals = context.residuals(unnested("context", model), cells.numbers, cells.categories)
    members = (
        remoteness(model["reference"], cells.joined(numbers), numbers.values.shape[1]),
        shapes.distances(core, numbers),
        _worst_cell(unnested("relations", model), residuals),
    )
    weights, fences = model["weights"].values.T, model["fences"].values.transpose(1, 2, 0)
    total = sum(groups.repeat(weight) * each for weight, each in zip(weights, members, strict=True))
    overall, remote, cell = (
        (scores - groups.repeat(typical)) / groups.repeat(reach)
        for scores, (typical, reach) in zip((total, members[0], members[2]), fences, strict=True)
    )
    rare, rarest = rarity.worst(unnested("rarity", model), cells.categories, groups)

    def explain(chosen: Array) -> Blame:
        """A cell that its row contradicts is the most telling reason, so it is preferred."""
        asked = cells.select(chosen)
        has_number = ~np.isnan(asked.numbers.values).all(axis=1) & ~options["categories"].all()
        is_rare = rare[chosen] > np.maximum(cell[chosen], 0.5 * remote[chosen]).clip(0)
        is_rare |= ~has_number
        has_cell = ~np.isnan(residuals.values[chosen]).all(axis=1)
        is_remote = ~is_rare & ((cell[chosen] < 0.4 * np.minimum(remote[chosen], 1)) | ~has_cell)
        blame = _blame_cells(model, asked, chosen, options)
        if is_remote.any():
            _blame_neighbours(model, asked, numbers.select(chosen), is_remote, blame)
        _blame_categories(
            model, asked, chosen, np.where(is_rare, rarest[chosen], -1), options, blame
        )
        blame.columns[:] = cells.places[blame.columns]
        return blame

    # Rare categories are many and all alike, so past the cut they leave the top to the numbers.
    alarm = np.maximum(np.maximum(remote, cell), np.minimum(rare, 0.8 + 0.2 * rare))
    return Scores(np.maximum(overall, 2 * alarm - 1), explain)


def _blame_cells(model: Model, asked: _Cells, rows: Array, options: Options) -> Blame:
    """A cell that is plainly odd on its own, or else the one that its row contradicts most."""
    surroundings, groups = unnested("context", model), asked.numbers.groups
    residuals = context.residuals(surroundings, asked.numbers, asked.categories)
    relations = unnested("relations", model)
    gaps, spreads = shapes.cells(relations, residuals)
    variances = np.diagonal(relations["covariance"].values, axis1=1, axis2=2)
    off = residuals.values - groups.repeat(relations["mean"].values)
    alone = np.nan_to_num(np.abs(off) / groups.repeat(np.sqrt(variances)))
    width = asked.numbers.values.shape[1]
    is_plain = (alone.max(axis=1) > _PLAIN) | (width == 1)
    weight = np.where(is_plain[:, None], alone, np.abs(gaps.T) + alone) - np.isnan(off)
    off = np.where(is_plain[:, None], residuals.values, gaps.T * groups.repeat(spreads))
    usual = asked.numbers.values - off * groups.repeat(surroundings["spreads"].values)
    found = Blame.largest(weight + 1, usual)

    notes = np.where(is_plain, "", "for its other columns").astype(object)
    peers = np.array(groups.repeat(model["rarity/rows"].values))
    within = groups.repeat(surroundings["column"].values)
    sizes = context.centres(surroundings, groups, asked.categories)[1]
    for column in np.unique(within[within >= 0]).tolist():
        mine = np.flatnonzero(within == column)
        named = _named(asked.places[width + column], rows[mine], options)
        endings = np.where(is_plain[mine], "", " and its other columns").tolist()
        notes[mine] = [f"for {each}{end}" for each, end in zip(named, endings, strict=True)]
        peers[mine] = sizes[mine]
    return Blame(found.columns, found.usual, notes, peers)


def _blame_neighbours(
    model: Model, asked: _Cells, numbers: Rows, is_remote: Array, blame: Blame
) -> None:
    reference, rows = model["reference"], np.flatnonzero(is_remote)
    known = Rows(reference.values[:, : numbers.values.shape[1]], reference.groups)
    found = explainer(known, numbers, {"metric": "manhattan"})(rows)
    is_observed = ~np.isnan(asked.numbers.values[rows, found.columns])
    is_needed = is_observed | np.isnan(blame.usual[rows])
    rows, found = rows[is_needed], found.part(is_needed)
    cells = asked.numbers.values[rows]
    columns = np.where(is_observed[is_needed], found.columns, np.nan_to_num(abs(cells)).argmax(1))
    blame.columns[rows], blame.usual[rows] = (
        columns,
        np.where(columns == found.columns, found.usual, 0),
    )
    _reword(model, asked, blame, rows, found.notes)


def _blame_categories(
    model: Model, asked: _Cells, rows: Array, member: Array, options: Options, blame: Blame
) -> None:
    width, members = asked.numbers.values.shape[1], rarity.members(len(asked.categories))
    for place in np.unique(member[member >= 0]).tolist():
        mine, columns = np.flatnonzero(member == place), members[place]
        is_gap = np.isnan(asked.categories[:, mine])
        blame.columns[mine] = width + np.where(
            is_gap[columns[0]], is_gap.argmin(axis=0), columns[0]
        )
        notes: list[str] | str = ""
        if len(columns) == 2:
            codes, owners = (
                asked.categories[list(columns)][:, mine],
                asked.numbers.groups.owners(mine),
            )
            counts = rarity.together(unnested("rarity", model), codes, owners, columns).tolist()
            named = _named(asked.places[width + columns[1]], rows[mine], options)
            notes = [f"but in {n:,} with {each}" for n, each in zip(counts, named, strict=True)]
        _reword(model, asked, blame, mine, notes)


def _reword(model: Model, asked: _Cells, blame: Blame, rows: Array, notes: object) -> None:
    assert isinstance(blame.notes, np.ndarray) and blame.peers is not None
    blame.notes[rows] = notes
    blame.peers[rows] = model["rarity/rows"].values[asked.numbers.groups.owners(rows)]


def _named(column: int, rows: Array, options: Options) -> list[str]:
    labels = options["texts"](column).take(rows).to_pylist()
    return [f"{options['columns'][column]} '{label}'" for label in labels]


DETECTOR = Detector(lambda options: 10, fit, score, lambda options: "adaptive")
