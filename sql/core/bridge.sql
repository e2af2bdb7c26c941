-- The bridge that runs a whole-table Python method inside one statement, with no state.
--
-- A UDF sees 2,048 rows at a time, so each peer group travels as one row holding a list. The
-- source's rows are numbered once, and the verdicts are joined back on that number.

-- Taking the rows along is quicker than that join for a narrow table, as a time series is, and
-- slower for a wide one.
CREATE MACRO outlier._carries(call) AS list_contains(call['traits'], 'expects');

CREATE MACRO outlier._numbered(query) AS
    $sql$ MATERIALIZED (SELECT *, row_number() OVER () AS __outlier_id FROM (${query})) $sql$;

-- CTEs that end in __outlier_pairs: each group of the source, beside that of the baseline or NULL.
-- New rows need no label.
CREATE MACRO outlier._pairs(call, is_mixed, source := NULL) AS
list_transform([outlier._packed(call, is_mixed, outlier._carries(call))], lambda packed: $sql$
    __outlier_rows AS ${if outlier._carries(call)} NOT ${end}
        ${outlier._numbered(coalesce(source, outlier._table(call['source'])))},
    __outlier_raw AS NOT MATERIALIZED (${outlier._with_raw(call, concat('FROM __outlier_rows',
        CASE WHEN list_contains(call['traits'], 'labelled') AND call['baseline'] IS NOT NULL
             THEN ' UNION ALL BY NAME (SELECT [[others: NULL AS {}]] LIMIT 0)' END), 'source')}),
    __outlier_groups AS (${replace(packed, '<rows>', outlier._with_rank(call, '__outlier_raw',
        call['baseline'] IS NULL))}),
    ${if call['baseline'] IS NOT NULL}
        __outlier_past_rows AS ${outlier._numbered(outlier._table(call['baseline']))},
        __outlier_past AS NOT MATERIALIZED
            ${outlier._raw_baseline(call, 'FROM __outlier_past_rows')},
        __outlier_past_groups AS (
            ${replace(packed, '<rows>', outlier._with_rank(call, '__outlier_past', true))}
        ),
        __outlier_pairs AS (
            SELECT __outlier_groups.*, __outlier_past_groups.__outlier_group AS baseline
            FROM __outlier_groups
            ${outlier._join_group(call, '__outlier_groups', '__outlier_past_groups')}
        )
    ${else}
        __outlier_pairs AS (SELECT *, NULL AS baseline FROM __outlier_groups)
    ${end}
$sql$)[1];

-- `order_by` ranks the rows that are fitted. A function that draws for each row gets a hash of the
-- whole row as its rank, to tell apart the rows that are equal in `columns`.
CREATE MACRO outlier._with_rank(call, relation, is_fitted) AS
    CASE WHEN list_contains(call['traits'], 'repeated') THEN $sql$ (
        SELECT *, hash(UNPACK(${outlier._every_column()})) AS __outlier_rank FROM ${relation}
    ) $sql$ WHEN is_fitted AND len(call['order_by']) > 0 THEN $sql$ (
        SELECT *, dense_rank() OVER (ORDER BY [[order_by,: source.{} ASC NULLS LAST]])
            AS __outlier_rank
        FROM ${relation} AS source
    ) $sql$ ELSE relation END;

-- A call that names no columns has them chosen from the `fitted` table: see detect_columns.
CREATE MACRO outlier._udf_arguments(call, fitted := NULL) AS $sql$
    ${outlier._literal(to_json(call)::VARCHAR)}, current_setting('threads'), __outlier_group,
    baseline
    ${if len(call['columns']) = 0} , (
        SELECT list(struct_pack(column_name, is_used, reason))
        FROM (${outlier._column_choice(call, coalesce(fitted, CASE WHEN call['baseline'] IS NULL
            THEN 'FROM __outlier_rows' ELSE 'FROM __outlier_past_rows' END))})
    ) ${end}
$sql$;

-- `others` are the columns that a method reads but does not score, such as its `time`. They are
-- packed after the scored ones. `source` may be a query to use in place of the call's.
CREATE MACRO outlier._bridge(arguments, others := []::VARCHAR[], source := NULL) AS
list_transform(list_transform([arguments], lambda given:
    struct_update(given, others := others, columns := given['columns'] || others)),
lambda call: outlier._render(call, $sql$
    ${outlier._check_one_of('threshold', call['threshold'], 'top', call['top'])}
    WITH ${outlier._pairs(call, list_contains(call['traits'], 'mixed'), source)},
    __outlier_verdicts AS (
        SELECT ${if outlier._carries(call)}
                unnest(__outlier_carried) AS __outlier_row, unnest(__outlier_expect(
            ${else} unnest(__outlier_detect( ${end} ${outlier._udf_arguments(call)}),
                max_depth := 2)
        FROM __outlier_pairs
    ),
    __outlier_judged AS (
        ${if outlier._carries(call)} ${outlier._beside_carried()}
        ${else}
            SELECT *, __outlier_cluster AS __outlier_outlier_cluster
            FROM __outlier_rows ${if NOT list_contains(call['traits'], 'subset')} LEFT ${end}
            JOIN __outlier_verdicts USING (__outlier_id)
        ${end}
    )
    ${outlier._verdicts('__outlier_judged', CASE
        WHEN list_contains(call['traits'], 'clusters') THEN ['outlier_cluster']
        WHEN outlier._carries(call) THEN ['expected', 'lower', 'upper'] END)}
$sql$))[1];
