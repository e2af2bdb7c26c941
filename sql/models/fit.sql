-- Fits a detector, and returns a model that `score` applies later.
--
-- Returns a row for each group: the `per` columns, `method`, `options` (JSON), `columns`,
-- `row_count`, `format_version` and `model` (a BLOB of plain numbers). It takes the method's own
-- options. See [stored models](models.md).
--
-- Traits: mixed, summary
CREATE MACRO outlier.fit(
    @source
    columns := NULL,   -- [columns_if_given] One column name or a list of them. Only `detect` can do without.
    @per
    sample := NULL,    -- [count] Fit on at most this many rows of each group, drawn by their values and `seed`.
    @missing
    @flags
    @methods
) AS TABLE FROM query(list_transform([outlier._with_stored_keys(@call)],
lambda call: outlier._render(call, $sql$
    ${outlier._check_one_of('threshold', call['threshold'], 'top', call['top'])}
    WITH __outlier_whole AS NOT MATERIALIZED (${outlier._table(call['source'])}),
    ${outlier._pairs(call, true, CASE WHEN call['sample'] IS NULL THEN 'FROM __outlier_whole'
                                      ELSE outlier._sampled(call, '__outlier_whole') END)}
    SELECT [[others: {key} AS {},]] __outlier_fitted.*
    FROM (
        SELECT *, __outlier_fit(${outlier._udf_arguments(call, 'FROM __outlier_whole')})
            AS __outlier_fitted
        FROM __outlier_pairs
    )
$sql$))[1]);

-- The call, with the names that its keys have in a model table as `others`.
CREATE MACRO outlier._with_stored_keys(call) AS
    list_transform([call], lambda given: struct_update(given, others := list_transform(
        given['per'], lambda key: regexp_replace(key,
            '^(?i)((per_)*(method|options|columns|row_count|format_version|model))$',
                'per_\1'))))[1];

-- Each copy of a row has its own chance, and the order of the rows has no say. A generous share is
-- drawn first, so that only those rows need sorting.
CREATE MACRO outlier._sampled(call, relation) AS $sql$
    SELECT ${outlier._every_column()} FROM (
        SELECT *, hash(__outlier_hash, hash(__outlier_copy + ${coalesce(call['seed'],
            0)} * 2 ** 31))
            AS __outlier_draw
        FROM (
            SELECT *, hash(UNPACK(${outlier._every_column()})) AS __outlier_hash,
                unnest(range(__outlier_copies)) AS __outlier_copy
            FROM (
                SELECT count(*) AS __outlier_copies,
                    ${if len(call['columns']) = 0} * ${else} COLUMNS(${outlier._literal(
                        (call['per'] || call['columns'] || call['order_by'])::VARCHAR)}::VARCHAR[])
                    ${end}
                FROM ${relation} GROUP BY ALL
            )
        )
    ) AS source
    JOIN (
        SELECT [[per: source.{} AS {key},]] count(*) AS __outlier_size
        FROM ${relation} AS source GROUP BY ALL
    ) ON true [[per: AND source.{} IS NOT DISTINCT FROM {key}]]
    WHERE __outlier_draw / 2 ** 64 * __outlier_size <= 1.5 * ${call['sample']}::DOUBLE + 100
    QUALIFY row_number() OVER (PARTITION BY [[per: {key},]] NULL ORDER BY __outlier_draw ASC)
        <= ${call['sample']}
$sql$;
