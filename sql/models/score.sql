-- Judges rows by a model from `fit`, just as the method does with a `baseline`.
--
-- Returns a detector's result, without `outlier_cluster`. The model's own `missing` codes,
-- `threshold` and `top` apply unless the call gives others. See [stored models](models.md).
--
-- Traits: mixed
CREATE MACRO outlier.score(
    @source
    columns := NULL,   -- [columns_if_given] The columns that the model was fitted on, which are also the default.
    model := NULL,     -- [table] The table, view, CTE or file that holds the model.
    @per
    @flags
    @missing
) AS TABLE FROM query(list_transform([outlier._with_stored_keys(@call)],
lambda call: outlier._render(call, $sql$
    ${outlier._check_one_of('threshold', call['threshold'], 'top', call['top'])}
    WITH __outlier_stored AS MATERIALIZED (
        SELECT [[others: model.{} AS {key},]] model.method, model.options::VARCHAR AS options,
            model.format_version, model.model
        FROM query_table(${outlier._literal(coalesce(call['model'],
            outlier._refuse('model', NULL, 'the name of a table from fit')))}) AS model
    ),
    __outlier_about AS MATERIALIZED (
        SELECT about,
            coalesce(TRY((about['options'] -> 'missing')::VARCHAR[]), []) AS __outlier_codes,
            TRY(about['options'] ->> 'top') IS NOT NULL AS __outlier_has_top
        FROM (SELECT max(struct_pack(format_version, method, options)) AS about
            FROM __outlier_stored)
    ),
    __outlier_models AS MATERIALIZED (
        SELECT [[per: {key},]] any_value(model) AS __outlier_model, count(*) AS __outlier_copies
        FROM __outlier_stored GROUP BY ALL HAVING count(*) > 0
    ),
    __outlier_rows AS ${if call['source'] ILIKE '%.parquet'} NOT ${end}
        ${outlier._numbered(outlier._table(call['source']))},
    __outlier_raw AS NOT MATERIALIZED (${outlier._with_raw(call,
        'SELECT __outlier_rows.*, __outlier_codes FROM __outlier_rows, __outlier_about', 'source',
        '__outlier_codes')}),
    ${outlier._in_parts(call)},
    __outlier_groups AS (
        ${replace(outlier._packed(call, true, true, true), '<rows>', '__outlier_divided')}
    ),
    __outlier_pairs AS (
        SELECT __outlier_group, __outlier_carried, __outlier_model, __outlier_copies, about
        FROM __outlier_groups ${outlier._join_group(call, '__outlier_groups', '__outlier_models')}
        CROSS JOIN __outlier_about
        WHERE true [[per: AND outlier._same_key(
            (${outlier._literal(call['per']::VARCHAR)}::VARCHAR[])[{#}],
            outlier._kind(__outlier_groups.{key}), outlier._kind(__outlier_models.{key}))]]
    ),
    __outlier_verdicts AS (
        SELECT unnest(__outlier_carried) AS __outlier_row, unnest(__outlier_score(
            ${outlier._literal(to_json(call)::VARCHAR)}, current_setting('threads'),
            __outlier_group, __outlier_model, __outlier_copies, about), max_depth := 2)
        FROM __outlier_pairs
    ),
    __outlier_judged AS (${outlier._beside_carried()})
    ${outlier._verdicts('__outlier_judged')}
$sql$))[1]);

-- Rows are scored each on its own, so a large group can go in parts that fit in memory, unless
-- `top` ranks it. Each part takes a copy of the model along, and is large enough to be worth that.
-- The rows travel with it too, since joining the verdicts back is slow once they spill to disk.
CREATE MACRO outlier._in_parts(call) AS $sql$
    __outlier_sizes AS (
        SELECT [[per: {key},]] count(*) AS __outlier_size FROM __outlier_raw
        GROUP BY ALL HAVING count(*) > 0
    ),
    __outlier_parts AS (
        SELECT [[per: __outlier_sizes.{key},]]
            CASE WHEN ${call['top'] IS NULL} AND NOT (SELECT __outlier_has_top FROM __outlier_about)
                 THEN greatest(131072, octet_length(__outlier_model) // 32)
                      * sum(__outlier_size) OVER () // __outlier_size
            END::BIGINT AS __outlier_stretch
        FROM __outlier_sizes ${outlier._join_group(call, '__outlier_sizes', '__outlier_models')}
    ),
    __outlier_divided AS NOT MATERIALIZED (
        SELECT __outlier_raw.*, __outlier_id // __outlier_stretch AS __outlier_part
        FROM __outlier_raw ${outlier._join_group(call, '__outlier_raw', '__outlier_parts', true)}
    )
$sql$;
