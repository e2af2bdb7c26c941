import pytest


def test_it_prints_one_plain_query(command):
    query = "FROM outlier.normalize('sales.t', 'net mass')"
    run = command("compile", "--dialect", "postgres", query, "--columns", 'id, "net mass" INTEGER')
    assert run.status == 0
    assert 'FROM "sales"."t"' in run.out
    assert "outlier." not in run.out


@pytest.mark.parametrize(
    ("query", "more", "message"),
    [
        ("FROM outlier.lof('t', 'x')", [], "lof needs Python"),
        ("FROM outlier.benford('t', 'x')", [], "benford has no tested translation"),
        ("SELECT outlier.fill_median(x) FROM t", [], "Use impute_median"),
        ("FROM outlier.magic('t')", [], "no function outlier.magic"),
        ("FROM outlier.normalize('t', 'x')", [], "needs the source's columns"),
        ("FROM outlier.hbos('t', 'x')", ["--columns", "x"], '"x" needs its type'),
        ("FROM outlier.zscore('t', 'x')", ["--columns", "y"], 'have no "x"'),
        ("FROM outlier.zscore('t', 'x')", ["--columns", "x VARCHAR"], "needs numbers"),
        ("FROM outlier.zscore('t', 'x')", ["--columns", "x DATE"], "no tested translation"),
        ("FROM outlier.zscore('t', 'x', top := 0)", [], "top must be a whole number"),
        ("FROM outlier.zscore('t.csv', 'x')", [], "is a file"),
        ("SELECT x // 2 FROM outlier.zscore('t', 'x')", [], "x // 2 has no tested translation"),
        ("SELECT x::INTEGER FROM outlier.zscore('t', 'x')", [], "no tested translation"),
        ("SELECT * EXCLUDE (x) FROM outlier.zscore('t', 'x')", [], "no tested translation"),
        ("DROP TABLE t", [], "Only a single SELECT"),
        ("FROM outlier.zscore('t', '${env:HOME}')", ["--dialect", "spark"], "for a variable"),
        ("FROM outlier.zscore('t', 'x')", ["--dialect", "mysql"], "one of postgres, spark"),
    ],
)
def test_what_would_not_mean_the_same_is_refused(command, query, more, message):
    run = command("compile", "--dialect", "postgres", query, *more)
    assert run.status == 2
    assert message in run.error
