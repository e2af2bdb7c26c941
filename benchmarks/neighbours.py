"""LOF and k-NN beside scikit-learn, and beside k-d trees with the formula in NumPy."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean

import numpy as np
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors

from .harness import Array, Bench, header, ratio, require, row
from .inputs import clustered, gaussian, standardised

K = 20

Search = Callable[[Array], tuple[Array, Array]]
SEARCHES: dict[str, Search] = {
    "cKDTree": lambda x: cKDTree(x, balanced_tree=False).query(x, K + 1, workers=-1),
    "pykdtree": lambda x: KDTree(x).query(x, K + 1),
}


def inputs(bench: Bench) -> Iterator[tuple[str, Array]]:
    made = {
        "1M x 2, clustered": partial(clustered, 1_000_000, 2),
        "1M x 4, Gaussian": partial(gaussian, 1_000_000, 4),
        "200k x 8, Gaussian": partial(gaussian, 200_000, 8),
        "50k x 64, clustered": partial(clustered, 50_000, 64),
        "30k x 32, Gaussian": partial(gaussian, 30_000, 32),
    }
    yield from ((name, make()) for name, make in made.items() if bench.wants(name))
    for name in ("cover", "aloi", "http"):
        if bench.data and bench.wants(name):
            values, _ = bench.labelled(name)
            yield f"`{name}`, {len(values) / 1000:.0f}k x {values.shape[1]}", values


def lof_with(search: Search, values: Array) -> Array:
    distances, neighbours = (found[:, 1:] for found in search(standardised(values)))
    reach = np.maximum(distances, distances[:, -1][neighbours]).mean(axis=1) + 1e-10
    return (1 / reach)[neighbours].mean(axis=1) * reach


def knn_with(search: Search, values: Array) -> Array:
    return search(standardised(values))[0][:, -1]


def sklearn_lof(values: Array, jobs: int | None = -1) -> Array:
    return -LocalOutlierFactor(K, n_jobs=jobs).fit(standardised(values)).negative_outlier_factor_


def sklearn_knn(values: Array) -> Array:
    return (
        NearestNeighbors(n_neighbors=K, n_jobs=-1).fit(standardised(values)).kneighbors()[0][:, -1]
    )


def free_of_ties(values: Array) -> Array:
    """The rows whose LOF the peers get right: they cut ties off, and divide by 1e-10 at copies."""
    scaled = standardised(values)
    distances, neighbours = NearestNeighbors(n_neighbors=K + 1, n_jobs=-1).fit(scaled).kneighbors()
    plain = (distances[:, K] > distances[:, K - 1] * (1 + 1e-7)) & (distances[:, K - 1] > 0)
    return plain & plain[neighbours[:, :K]].all(axis=1)


def compare(bench: Bench, method: str, name: str, values: Array) -> float:
    columns = bench.load(values)
    ours = bench.time(f"FROM outlier.{method}('t', {columns}, k := {K})")
    is_exact = method == "knn" or not name.startswith("`")
    checked = np.ones(len(values), bool) if is_exact else free_of_ties(values)
    expected = bench.column()[checked]

    formula, library = (lof_with, sklearn_lof) if method == "lof" else (knn_with, sklearn_knn)
    peers: dict[str, Callable[..., Array]] = {"scikit-learn": library}
    peers |= {peer: partial(formula, search) for peer, search in SEARCHES.items()}
    times = bench.time_peers(
        peers,
        columns,
        lambda scores: np.isclose(scores[checked], expected, 1e-5, 1e-6).mean() > 0.9999,
    )
    best = min(times.values())
    row(name, ours, *times.values(), ratio(best, ours), f"{checked.mean():.1%}")
    return best / ours


def compare_groups(bench: Bench) -> None:
    def loop(values: Array, groups: Array) -> Array:
        scores, order = np.empty(len(values)), np.argsort(groups)
        for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            scores[rows] = sklearn_lof(values[rows], jobs=None)  # Threads only slow 50 rows down.
        return scores

    columns = bench.load(gaussian(250_000, 4), g=np.arange(250_000) % 5000)
    ours = bench.time(f"FROM outlier.lof('t', {columns}, k := {K}, per := 'g')")
    theirs = bench.time_peer(loop, columns, "g")
    require(np.allclose(bench.column(), bench.column(table="theirs")), "groups")
    header("lof", "outlier-db", "scikit-learn loop", "ratio")
    row("5,000 groups of 50 x 4", ours, theirs, ratio(theirs, ours))


def run(bench: Bench) -> None:
    warnings.filterwarnings("ignore", "Duplicate values")
    for method in ("lof", "knn"):
        header(method, "outlier-db", "scikit-learn", *SEARCHES, "ratio to fastest", "rows compared")
        ratios = [compare(bench, method, name, values) for name, values in inputs(bench)]
        if ratios:
            row("geometric mean", *[""] * 4, ratio(geometric_mean(ratios), 1), "")
    if bench.wants("groups"):
        compare_groups(bench)
