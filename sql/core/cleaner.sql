-- What the pure SQL cleaning functions share. Unlike a detector, they fit each column on its own.

CREATE MACRO outlier._nothing(x) AS NULL;

-- The user's columns of a relation, each of `columns` replaced by its {new}, and then the `extra`
-- ones. REPLACE would spell a name as the call does, so an empty first branch supplies the names.
CREATE MACRO outlier._rewritten(relation, extra) AS $sql$
    SELECT outlier._nothing(${outlier._own_columns()}) ${', NULL AS ' || list_aggregate(extra,
        'string_agg', ', NULL AS ')}
    FROM __outlier_rows WHERE false
    UNION ALL
    SELECT ${outlier._own_columns()} ${', ' || list_aggregate(extra, 'string_agg', ', ')}
    FROM (SELECT * REPLACE ([[columns,: {new} AS {}]]) FROM ${relation})
$sql$;

-- Rewrites each column by a plain expression of the `summary`'s statistics, {x} and {deviation}.
CREATE MACRO outlier._rescale(arguments, summary, value) AS
list_transform([struct_insert(arguments, summary := summary)],
lambda call: outlier._render(call, $sql$
    ${outlier._start(call, false)},
    ${outlier._statistics(call, false)},
    __outlier_cleaned AS (
        SELECT * [[columns: ,
            CASE WHEN isfinite({number}) THEN ${value} WHEN isinf({number})
                THEN {number} END AS {new}]]
        FROM (${outlier._compared(call, '__outlier_source', call['baseline'] IS NULL)})
    )
    ${outlier._rewritten('__outlier_cleaned', []::VARCHAR[])} ${outlier._finish()}
$sql$))[1];
