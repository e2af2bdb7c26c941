"""Exact nearest neighbours, with every tie at the last distance kept."""

from dataclasses import dataclass

import numpy as np

from .. import lanes, parallel
from ..buffers import aligned, sparse
from ..groups import Array
from ..tolerance import TIE
from . import ranking
from .blocks import FIRST, LAST, cut, tasks
from .sieve import leaf_points, tiles
from .tree import Tree
from .walk import COUNT, walk


@dataclass(frozen=True)
class Lists:
    """The neighbours of a run of adjacent queries."""

    first: int  # the first of those queries
    ends: Array  # query `first + i` has `members[ends[i - 1]:ends[i]]`
    members: Array  # points of the tree searched


@dataclass(frozen=True)
class Found:
    radii: Array  # one for each query
    lists: list[Lists]


def nearest(
    tree: Tree,
    queries: Tree,
    counts: Array,
    caps: Array,
    manhattan: bool,
    with_lists: bool,
) -> Found:
    """For each point of `queries`, the least radius that holds `counts[g]` rows of its group.

    A query that is also in `tree` counts itself and its copies. The radius is infinite where
    the group has too few rows. No point counts for more than `caps[g] <= counts[g]` rows. The
    queries come as a tree, because that collapses their copies and puts near ones side by side.
    """
    blocks = cut(queries.groups, counts, caps)
    width = tree.points.shape[1]
    radii, ends = np.empty(len(queries.points)), np.empty(len(queries.points), np.int64)
    most_points = int(tree.groups.sizes.max(initial=0)) + 1
    slack = (1 + TIE) ** (1 if manhattan else 2)
    index = tree.points, tiles(tree), tree.weights, tree.nodes, tree.boxes, leaf_points(width)

    def search(todo: Array) -> list[Lists]:
        lists = []
        most = int(todo[:, COUNT].max())
        scratch = (
            aligned(width * lanes.WIDTH),
            aligned(width * lanes.WIDTH, np.float32),
            aligned(lanes.WIDTH, np.float32),
            sparse((most_points,), np.int32),
            ranking.room(most_points, most),
        )
        room = with_lists * (len(todo) + 2) * lanes.WIDTH * (most + 1)
        while len(todo):
            parallel.checkpoint()
            members = np.empty(room, np.int32)
            done = walk(
                *index, queries.points, todo, manhattan, slack,
                radii, ends, members, *scratch,
            )  # fmt: skip
            if not done:  # Ties gave a single block more neighbours than there is room for.
                room *= 4
            elif with_lists:
                first, last = todo[0, FIRST], todo[done - 1, LAST]
                members.resize(ends[last - 1], refcheck=False)
                lists.append(Lists(first, ends[first:last], members))
            todo = todo[done:]
        return lists

    parts = parallel.each(search, tasks(blocks))
    return Found(
        radii if manhattan else np.sqrt(radii), [lists for part in parts for lists in part]
    )
