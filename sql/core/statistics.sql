-- Per-group statistics for the pure SQL functions: aggregate for each group, then join back.
--
-- A function gives its statistics as a list of one or two stages, each some aggregates of one
-- column, {x}. The second may use the results of the first. They must define {centre} and {spread}.

-- CTEs that end in `result`: a row for each group of `rows`, with the results of the stages.
-- `kept` lists further columns, constant in each group, to pass on.
CREATE MACRO outlier._stages(stages, rows, kept, result) AS $sql$
    ${result}${if len(stages) > 1}_first${end} AS (
        SELECT [[per: {key},]] ${kept} count(*) AS __outlier_peers [[columns: , ${stages[1]}]]
        FROM ${rows}
        GROUP BY ALL
    )
    ${if len(stages) > 1}
    , ${result} AS (
        SELECT earlier.* [[columns: , ${stages[2]}]]
        FROM (SELECT [[per: {key},]] [[columns,: {x}]] FROM ${rows}) AS peers
        JOIN ${result}_first AS earlier ON ${outlier._same_group('peers', 'earlier')}
        GROUP BY ALL
    )
    ${end}
$sql$;

-- The value as the statistics see it.
CREATE MACRO outlier._centred() AS '(({number} - {origin}) + {rest}) / {unit}';

-- CTEs that end in __outlier_statistics, from the rows in __outlier_fitted.
--
-- Statistics of raw values lose digits where the offset dwarfs the spread (epoch seconds, large
-- integers), and squares leave DOUBLE's range at its ends. Such groups, and only they, are read
-- again with an {origin} and a {unit}. Ordinary data pays for no second pass.
CREATE MACRO outlier._statistics(stages) AS $sql$
    ${outlier._stages(stages, '(SELECT * [[columns: , {number} AS {x}]] FROM __outlier_fitted)',
                      '', '__outlier_rough')},
    __outlier_checked AS MATERIALIZED (
        SELECT *, [[columns:
            CASE WHEN __outlier_peers > 1 AND isfinite({centre}) AND {spread} < 1e-4 * abs({centre})
                 THEN {centre} ELSE 0e0 END AS {origin},
            CASE WHEN NOT isfinite({centre} + {spread}) THEN 1e160
                 WHEN abs({centre}) BETWEEN 1e-320 AND 1e-140 THEN 1e-160
                 ELSE 1e0 END AS {unit},]]
            [[columns AND: {origin} = 0 AND {unit} = 1]] AS __outlier_is_exact
        FROM __outlier_rough
    ),
    __outlier_shifted AS NOT MATERIALIZED (
        SELECT shifts.* [[columns: , ${outlier._centred()} AS {x}]]
        FROM __outlier_fitted JOIN (
            SELECT [[per: {key},]] [[columns,: {origin}, {unit}]]
            FROM __outlier_checked WHERE NOT __outlier_is_exact
        ) AS shifts ON ${outlier._same_group('__outlier_fitted', 'shifts')}
    ),
    ${outlier._stages(stages, '__outlier_shifted', '[[columns: {origin}, {unit},]]', '__outlier_refined')},
    __outlier_statistics AS (
        SELECT * EXCLUDE (__outlier_is_exact) FROM __outlier_checked WHERE __outlier_is_exact
        UNION ALL BY NAME
        SELECT * FROM __outlier_refined
    )
$sql$;
