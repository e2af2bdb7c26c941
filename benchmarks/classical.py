"""The statistical, distance and clustering methods, each beside the peer that users have."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import cKDTree
from sklearn.cluster import DBSCAN, KMeans
from sklearn.covariance import MinCovDet
from sklearn.neighbors import KernelDensity

from .harness import Array, Bench, header, ratio, require, row
from .inputs import clustered, gaussian

MILLION = 1_000_000


def versus(
    bench: Bench, name: str, values: Array, call: str, peer: str, method: Callable[[Array], Array]
) -> Array:
    """Time both, with {} in `call` for the source and columns. Returns the peer's answer."""
    columns = bench.load(values)
    ours = bench.time("FROM outlier." + call.format(f"'t', {columns}"))
    theirs = bench.time_peer(method, columns)
    row(name, ours, peer, theirs, ratio(theirs, ours))
    return bench.column(table="theirs")


def knn_top(bench: Bench) -> None:
    columns = bench.load(gaussian(MILLION, 4))
    ours = bench.time(f"FROM outlier.knn_top('t', {columns}, n := 100)")
    whole = bench.time(f"FROM outlier.knn('t', {columns}, top := 100)", "theirs")
    require(
        np.array_equal(bench.column("id"), np.flatnonzero(bench.column("is_outlier", "theirs"))),
        "top",
    )
    row("`knn_top`, n = 100, 1M x 4", ours, "our `knn`", whole, ratio(whole, ours))


def db(bench: Bench) -> None:
    for radius, most in ((0.02, 10), (0.2, 1000)):
        counts = versus(
            bench,
            f"`db`, radius {radius}, fraction {most / MILLION:g}, 1M x 2",
            gaussian(MILLION, 2),
            f"db({{}}, radius := {radius}, fraction := {most / MILLION})",
            "cKDTree count",
            lambda x, r=radius: cKDTree(x).query_ball_point(x, r, workers=-1, return_length=True),  # type: ignore[misc]
        )
        require(np.array_equal(bench.column("is_outlier"), counts <= most), "db")


def dbscan(bench: Bench) -> None:
    labels = versus(
        bench,
        "`dbscan`, radius 0.03, 1M x 2",
        clustered(MILLION, 2),
        "dbscan({}, radius := 0.03, min_points := 10)",
        "scikit-learn",
        DBSCAN(0.03, min_samples=10, n_jobs=-1).fit_predict,
    )
    require(np.array_equal(bench.column("is_outlier"), labels < 0), "dbscan")
    require(
        bench.column("coalesce(outlier_cluster, 0)").max() == labels.max() + 1, "dbscan clusters"
    )


def kde(bench: Bench) -> None:
    rows, bandwidth = 100_000, 0.15
    with_own = versus(
        bench,
        "`kde`, 100k x 2",
        gaussian(rows, 2),
        f"kde({{}}, bandwidth := {bandwidth})",
        "scikit-learn, rtol 1e-4",
        lambda x: KernelDensity(bandwidth=bandwidth, rtol=1e-4).fit(x).score_samples(x),
    )
    ours = (np.exp(-bench.column()) * (rows - 1) + 1 / (2 * np.pi * bandwidth**2)) / rows
    require(np.allclose(np.log(ours), with_own, atol=2e-4), "kde")
    columns = bench.load(gaussian(MILLION, 1))
    row("`kde`, 1M x 1", bench.time(f"FROM outlier.kde('t', {columns})"), "", "", "")


def mahalanobis(bench: Bench) -> None:
    values, planted = gaussian(100_000, 6), 2000
    values[:planted] += 6
    distances = versus(
        bench,
        "`mahalanobis`, 100k x 6",
        values @ np.random.default_rng(2).normal(size=(6, 6)),
        "mahalanobis({})",
        "MinCovDet",
        lambda x: MinCovDet(random_state=0).fit(x).dist_,
    )
    for scores in (distances, bench.column()):
        require(scores[:planted].min() > scores[planted:].max(), "mahalanobis")


def kmeans(bench: Bench) -> None:
    for shape, make in (("clustered", clustered), ("Gaussian", gaussian)):
        distances = versus(
            bench,
            f"`kmeans`, 1M x 4, {shape}",
            make(MILLION, 4),
            "kmeans({}, score := 'distance', scale := 'none')",
            "scikit-learn",
            lambda x: KMeans(8, random_state=0).fit_transform(x).min(axis=1),
        )
        require((bench.column() ** 2).sum() < 1.15 * (distances**2).sum(), "kmeans")


def db_algorithms(bench: Bench) -> None:
    algorithms = "auto", "index", "nested_loop", "cell"
    header("`db`, Gaussian", *algorithms, "auto / best")
    for rows, width, radii in (
        (200_000, 2, (0.2, 2)),
        (100_000, 4, (0.8, 3)),
        (10_000, 16, (4, 6)),
    ):
        columns = bench.load(gaussian(rows, width))
        for radius in radii:
            call = f"FROM outlier.db('t', {columns}, radius := {radius}, algorithm := '{{}}')"
            times = [bench.time(call.format(each), each + "_result") for each in algorithms]
            answers = [bench.column(table=each + "_result") for each in algorithms]
            require(all(np.array_equal(answers[0], answer) for answer in answers), "algorithms")
            row(
                f"{rows // 1000}k x {width}, radius {radius}",
                *times,
                ratio(times[0], min(times[1:])),
            )


def run(bench: Bench) -> None:
    header("method and input", "outlier-db", "peer", "its time", "ratio")
    for compare in (knn_top, db, dbscan, kde, mahalanobis, kmeans, db_algorithms):
        if bench.wants(compare.__name__):
            compare(bench)
