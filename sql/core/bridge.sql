-- The bridge that runs a whole-table Python method inside one statement, with no state.
--
-- A UDF sees 2,048 rows at a time, so each peer group travels as one row holding a list. The
-- source's rows are numbered once, and the verdicts are joined back on that number.

-- One row for each group of a numbered relation with raw values. The few rows that a DOUBLE cannot
-- hold exactly send their remainders in a list of their own, which is free where there are none.
CREATE MACRO outlier._packed(call, relation, is_mixed, is_ranked) AS $sql$
    SELECT [[per: {key},]] struct_pack(
        cells := list(struct_pack(__outlier_id [[columns: , {number}
            ${if is_mixed} , {label} := outlier._by_kind({raw}, NULL::BOOLEAN, {raw}::VARCHAR)
                ${end}]]
            ${if is_ranked} , __outlier_rank ${end})),
        rests := list(struct_pack(__outlier_id [[columns: , {rest}]]))
            FILTER ([[columns OR: {rest} <> 0]]),
        columns := (
            SELECT list_value([[columns,: struct_pack(
                name := {name}, kind := outlier._kind({raw}), noise := outlier._noise({raw}),
                is_category := outlier._by_kind({raw}, false, ${is_mixed}))]])
            FROM ${relation} LIMIT 1),
        table_order := (
            SELECT list_value(UNPACK(alias(
                COLUMNS(${outlier._literal(call['columns']::VARCHAR)}::VARCHAR[]))))
            FROM ${relation} LIMIT 1)
    ) AS __outlier_group
    FROM (
        SELECT * ${if is_ranked} ,
            ${if len(call['order_by']) > 0}
                dense_rank() OVER (ORDER BY [[order_by,: source.{} ASC NULLS LAST]])
            ${else} hash(UNPACK(COLUMNS(lambda c: NOT starts_with(c, '__outlier')))) ${end}
            AS __outlier_rank ${end}
        FROM (${outlier._with_numbers(relation, is_mixed)}) AS source
    )
    ${if len(call['per']) > 0} GROUP BY [[per,: {key}]] ${else} HAVING count(*) > 0 ${end}
$sql$;

-- CTEs that end in __outlier_pairs: each group of the source, beside that of the baseline or NULL.
-- `order_by` ranks the rows that are fitted. A function that draws for each row gets a hash of the
-- whole row as its rank, to tell apart the rows that are equal in `columns`.
CREATE MACRO outlier._pairs(call, is_mixed) AS $sql$
    __outlier_rows AS MATERIALIZED (
        SELECT *, row_number() OVER () AS __outlier_id FROM (${outlier._table(call['source'])})
    ),
    __outlier_raw AS NOT MATERIALIZED (${outlier._with_raw(call, 'FROM __outlier_rows', 'source')}),
    __outlier_groups AS (${outlier._packed(
        call, '__outlier_raw', is_mixed,
        len(call['order_by']) > 0 AND call['baseline'] IS NULL
            OR list_contains(call['traits'], 'repeated'))}),
    ${if call['baseline'] IS NOT NULL}
        __outlier_past_rows AS MATERIALIZED (
            SELECT *, row_number() OVER () AS __outlier_id
                FROM (${outlier._table(call['baseline'])})
        ),
        __outlier_past AS NOT MATERIALIZED ${outlier._raw_baseline(call,
            'FROM __outlier_past_rows')},
        __outlier_past_groups AS (
            ${outlier._packed(call, '__outlier_past', is_mixed,
                len(call['order_by']) > 0 OR list_contains(call['traits'], 'repeated'))}
        ),
        __outlier_pairs AS (
            SELECT __outlier_groups.*, __outlier_past_groups.__outlier_group AS baseline
            FROM __outlier_groups
            ${outlier._join_group(call, '__outlier_groups', '__outlier_past_groups')}
        )
    ${else}
        __outlier_pairs AS (SELECT *, NULL AS baseline FROM __outlier_groups)
    ${end}
$sql$;

CREATE MACRO outlier._udf_arguments(call) AS $sql$
    ${outlier._literal(to_json(call)::VARCHAR)}, current_setting('threads'), __outlier_group,
        baseline
$sql$;

CREATE MACRO outlier._bridge(arguments) AS
list_transform([arguments], lambda call: outlier._render(call, $sql$
    ${outlier._check_one_of('threshold', call['threshold'], 'top', call['top'])}
    WITH ${outlier._pairs(call, list_contains(call['traits'], 'mixed'))},
    __outlier_verdicts AS (
        SELECT unnest(__outlier_detect(${outlier._udf_arguments(call)}), max_depth := 2)
        FROM __outlier_pairs
    ),
    __outlier_judged AS (
        SELECT * FROM __outlier_rows ${if NOT list_contains(call['traits'], 'subset')} LEFT ${end}
        JOIN __outlier_verdicts USING (__outlier_id)
    )
    ${outlier._verdicts('__outlier_judged', list_contains(call['traits'], 'clusters'))}
$sql$))[1];
