"""`unit_price`: ranking real inspections, and its time beside `robust_zscore`."""

from .harness import Bench, header, ratio, row

DECLARATIONS = """
    CREATE OR REPLACE TABLE t AS
    SELECT range AS id, (hash(range) % 5000)::INTEGER AS hs6, hs6 // 10 AS hs4,
        floor(40 * (hash(range, 1) % 1000 / 1000) ** 3)::INTEGER AS origin,
        (hs4 * 40 + hash(range, 2) % 200)::INTEGER AS importer,
        exp(hash(range, 3) % 3000 / 1000) AS mass,
        exp(hash(range, 4) % 9999 / 9999 + hs6 % 7) AS price, mass * price AS value
    FROM range(10000000)
"""
LEVELS = [["hs6", "origin"], ["hs6"], ["hs4"]]


def run(bench: Bench) -> None:
    if bench.data and bench.wants("quality"):
        sales = bench.data / "audit" / "dmwr_sales.parquet"
        header("ROC-AUC", "Precision", "Recall", "Inspected rows not judged")
        [found] = bench.con.execute(
            f"""WITH judged AS (
                SELECT *, Insp = 'fraud' AS fraud
                FROM outlier.unit_price('{sales}', 'Val', 'Quant', peers := [['Prod']], side :=
                'both')
                WHERE Insp <> 'unkn')
            SELECT roc_auc, "precision", recall, not_judged FROM outlier.evaluate('judged',
            'fraud')"""
        ).fetchall()
        row(*(f"{value:.3f}" for value in found[:3]), found[3])
    if not bench.wants("speed"):
        return
    bench.con.execute(DECLARATIONS)
    header("Peers", "unit_price", "robust_zscore on the first level", "Ratio")
    rules: dict[str, float] = {}
    for levels, entity in ([["hs6"]], "NULL"), (LEVELS, "NULL"), (LEVELS, "'importer'"):
        query = f"FROM outlier.robust_zscore('t', 'price', per := {levels[0]})"
        rule = rules[query] = rules.get(query) or bench.time(query)
        ours = bench.time(
            f"FROM outlier.unit_price('t', 'value', 'mass', peers := {levels}, entity := {entity})"
        )
        row(f"{len(levels)} levels, entity {entity}", ours, rule, ratio(ours, rule))
