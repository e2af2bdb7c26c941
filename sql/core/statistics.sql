-- Per-group statistics for the pure SQL functions: aggregate for each group, then join back.
--
-- A function describes its statistics with _summary, in plain expressions for one column, {x}:
--   first      aggregates, each named as {word}
--   derived    expressions of those, each after a comma. One of these two defines {centre}.
--   second     aggregates that use the above, if any; a quantile here is of abs({x} - {centre})
--   second_if  which groups need those
--   spread     the column's spread, from the aggregates and {noise}, the most that rounding
--              alone could change a value near the centre
CREATE MACRO outlier._summary(first, spread, second := '', second_if := 'true', derived := '') AS
    {'first': first, 'derived': derived, 'spread': spread, 'second': second,
        'second_if': second_if};

-- CTEs that end in <result>: a row for each group of <rows>, with its <shift>: {origin} and {unit}.
-- Grouping by the keys alone lets DuckDB see that the groups are few, and build its joins on them.
CREATE MACRO outlier._summarised(call, summary) AS $sql$
    <result>_first AS (
        SELECT [[per: {key},]] count(__outlier_x_1) AS __outlier_peers,
            [[columns,: <shift>, ${summary['first']},
                outlier._noise((SELECT {raw} FROM __outlier_raw)) AS {precision}]]
        FROM ${outlier._ranked(call, '<rows>', '{x}', summary['first'])}
        GROUP BY ALL HAVING count(*) > 0
    ),
    <result>_noisy AS ${if summary['second'] <> ''} MATERIALIZED ${end} (
        SELECT * [[columns: ${summary['derived']},
            {precision} * abs({origin} / {unit} + {centre}) AS {noise}]]
        FROM <result>_first
    ),
    ${if summary['second'] <> ''}
        <result>_again AS (
            SELECT [[per: peers.{key},]] [[columns: {x},]] ${outlier._all_but_keys(call, 'earlier')}
            FROM (SELECT [[per: {key},]] [[columns,: {x}]] FROM <rows>) AS peers
            JOIN (SELECT * FROM <result>_noisy WHERE [[columns OR: ${summary['second_if']}]])
                AS earlier ON ${outlier._same_group('peers', 'earlier')}
        ),
    ${end}
    <result> AS (
        SELECT * [[columns: , ${summary['spread']} AS {spread}]]
        FROM (
            SELECT * FROM <result>_noisy
            ${if summary['second'] <> ''}
                WHERE ([[columns OR: ${summary['second_if']}]]) IS NOT TRUE
                UNION ALL BY NAME
                SELECT [[per: {key},]] any_value(COLUMNS(lambda c: NOT regexp_matches(
                        c, '^__outlier_(key|x|rank|last_rank)_')))
                    [[columns: , ${summary['second']}]]
                FROM ${outlier._ranked(call, '<result>_again', 'abs({x} - {centre})',
                    summary['second'])}
                GROUP BY ALL HAVING count(*) > 0
            ${end}
        )
    )
$sql$;

CREATE MACRO outlier._pass(summarised, rows, shift, result) AS
    replace(replace(replace(summarised, '<rows>', rows), '<shift>', shift), '<result>', result);

-- The value as the statistics see it.
CREATE MACRO outlier._centred() AS '(({number} - {origin}) + {rest}) / {unit}';

-- CTEs that end in __outlier_statistics: the call's `summary` for every group of __outlier_fitted.
-- With `whole_rows`, a row that lacks one usable value counts in no column.
--
-- Statistics of raw values lose digits where the offset dwarfs the spread (epoch seconds, large
-- integers), and squares leave DOUBLE's range at its ends. Such groups, and only they, are read
-- again with an {origin} and a {unit}. Ordinary data pays for no second pass.
CREATE MACRO outlier._statistics(call, whole_rows) AS
list_transform([outlier._summarised(call, call['summary'])], lambda summarised: $sql$
    __outlier_usable AS NOT MATERIALIZED (
        SELECT * [[columns: , CASE WHEN ${if whole_rows} __outlier_is_usable
                                     ${else} isfinite({number}) ${end}
            THEN outlier._by_kind({raw}, {number}, coalesce({number}, 0)) END AS {x}]]
        FROM (
            SELECT *, [[columns AND: outlier._is_usable({raw}, {number})]] AS __outlier_is_usable
            FROM __outlier_fitted
        )
    ),
    ${outlier._pass(summarised, '__outlier_usable', '0e0 AS {origin}, 1e0 AS {unit}',
        '__outlier_rough')},
    __outlier_checked AS MATERIALIZED (
        SELECT *, [[columns:
            CASE WHEN isfinite({centre}) AND {spread} < 1e-4 * abs({centre})
                 THEN {centre} ELSE 0e0 END AS {new_origin},
            CASE WHEN NOT isfinite({centre} + {spread}) THEN 1e160
                 WHEN abs({centre}) + {spread} BETWEEN 1e-320 AND 1e-140 THEN 1e-160
                 ELSE 1e0 END AS {new_unit},]]
            [[columns AND: {new_origin} = 0 AND {new_unit} = 1]] AS __outlier_is_exact
        FROM __outlier_rough
    ),
    __outlier_shifted AS NOT MATERIALIZED (
        SELECT [[per: __outlier_usable.{key},]] [[columns,: {origin}, {unit},
            CASE WHEN {x} IS NOT NULL THEN coalesce(${outlier._centred()}, 0) END AS {x}]]
        FROM __outlier_usable JOIN (
            SELECT [[per: {key},]] [[columns,: {new_origin} AS {origin}, {new_unit} AS {unit}]]
            FROM __outlier_checked WHERE NOT __outlier_is_exact
        ) AS shifts ON ${outlier._same_group('__outlier_usable', 'shifts')}
    ),
    ${outlier._pass(summarised, '__outlier_shifted',
        'any_value({origin}) AS {origin}, any_value({unit}) AS {unit}', '__outlier_refined')},
    __outlier_statistics AS (
        SELECT * [[columns: , CASE WHEN {spread} <= {noise} THEN {noise} ELSE 0 END AS {slack}]]
        FROM (
            SELECT * FROM __outlier_checked WHERE __outlier_is_exact
            UNION ALL BY NAME
            SELECT * FROM __outlier_refined
        )
    )
$sql$)[1];

-- A query for the relation's rows with their group's statistics, {x}, and {deviation}: the value
-- less the centre, or 0 where a column is constant but for rounding.
CREATE MACRO outlier._compared(call, relation, is_sure) AS $sql$
    SELECT * [[columns: ,
        CASE WHEN abs({x} - {centre}) <= {slack} THEN 0 ELSE {x} - {centre} END AS {deviation}]]
    FROM (
        SELECT ${relation}.*, ${outlier._all_but_keys(call, '__outlier_statistics')}
            [[columns: , ${outlier._centred()} AS {x}]]
        FROM ${relation} ${outlier._join_group(call, relation, '__outlier_statistics', is_sure)}
    )
$sql$;
