-- How the pure SQL functions read their source and baseline.

-- Opens a statement, which _finish closes, with the CTEs __outlier_source and __outlier_fitted.
--
-- The source is read several times, so it is copied first: a view may give other rows each time.
-- A stored table, which shows itself by having a rowid, and a Parquet file need no copy. DuckDB
-- leaves the copy out if the CTE has no random() and is used directly under a LIMIT.
CREATE MACRO outlier._start(call, mixed) AS $sql$
    WITH __outlier_rows AS (
        ${outlier._table(call['source'])}
        ${if call['source'] NOT ILIKE '%.parquet'}
            WHERE outlier._unless_stored(
            ${if regexp_full_match(call['source'], '\w[\w ]*(\.\w[\w ]*)*')}
                (SELECT (SELECT rowid FROM "${replace(call['source'], '.', '"."')}")
                 FROM (SELECT 'none' AS rowid))
            ${else} 'none' ${end})
        ${end}
    )
    SELECT * FROM (
    WITH __outlier_raw AS NOT MATERIALIZED (
        ${outlier._with_raw(call, 'FROM __outlier_rows', 'source')}
    ),
    __outlier_source AS NOT MATERIALIZED (${outlier._with_numbers('__outlier_raw', mixed)}),
    __outlier_fitted AS NOT MATERIALIZED (
        ${if call['baseline'] IS NULL} SELECT * FROM __outlier_source
        ${else} ${outlier._with_numbers(
            outlier._raw_baseline(call, outlier._table(call['baseline'])), mixed)} ${end}
    )
$sql$;

CREATE MACRO outlier._unless_stored
    (row_id BIGINT) AS true,
    (row_id) AS random() < 2;

CREATE MACRO outlier._finish() AS ') LIMIT ALL';
