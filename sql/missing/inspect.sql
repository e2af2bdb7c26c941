-- Functions that look at which cells are missing: NULL, NaN or one of the `missing` codes.

-- Counts the missing values of each column.
--
-- Returns a row for each group and column: the `per` columns, `column_name`, `row_count`,
-- `missing_count` and `missing_share`.
--
-- Traits: mixed, summary
CREATE MACRO outlier.missing_summary(
    @any_columns
    @per
    @missing
) AS TABLE FROM query(outlier._inspect(@call, $sql$
    SELECT *, missing_count::DOUBLE / nullif(row_count, 0) AS missing_share
    FROM (
        SELECT [[per: {},]] unnest(__outlier_names) AS column_name, __outlier_rows AS row_count,
            unnest(__outlier_counts) AS missing_count
        FROM (
            SELECT [[per: source.{},]] count(*) AS __outlier_rows,
                list_value(UNPACK(count(CASE WHEN <is missing> THEN 1 END))) AS __outlier_counts
            FROM __outlier_rows AS source GROUP BY ALL
        ), __outlier_names
    ) $sql$));

-- Counts the rows that lack each combination of columns.
--
-- Returns a row for each group and combination, the most frequent first: the `per` columns,
-- `missing_columns` (empty for complete rows), `row_count` and `row_share`.
--
-- Traits: mixed, summary
CREATE MACRO outlier.missing_patterns(
    @any_columns
    @per
    @missing
) AS TABLE FROM query(outlier._inspect(@call, $sql$
    SELECT [[per: {},]]
        list_filter(__outlier_names, lambda name, i: __outlier_pattern[i] = '1') AS missing_columns,
        __outlier_rows AS row_count,
        __outlier_rows::DOUBLE / sum(__outlier_rows)
            OVER (PARTITION BY [[per: {},]] NULL) AS row_share
    FROM (
        SELECT [[per: {},]] __outlier_pattern, count(*) AS __outlier_rows
        FROM (
            SELECT [[per: source.{},]]
                concat(UNPACK(CASE WHEN <is missing> THEN '1' ELSE '0' END)) AS __outlier_pattern
            FROM __outlier_rows AS source
        ) GROUP BY ALL
    ), __outlier_names
    ORDER BY [[per: {} ASC,]] __outlier_rows DESC, __outlier_pattern ASC $sql$));

-- Keeps only the rows that have a value in every one of the columns.
--
-- Traits: mixed, subset
CREATE MACRO outlier.drop_missing(
    @any_columns
    @missing
) AS TABLE FROM query(outlier._inspect(@call,
    'SELECT * FROM __outlier_rows WHERE NOT <is missing>'));

-- In the statement, `<is missing>` is true for a missing value, once for each of the columns.
-- __outlier_names lists them, in the same order.
CREATE MACRO outlier._inspect(arguments, statement) AS
list_transform([arguments], lambda call:
list_transform([CASE WHEN len(call['columns']) > 0
                     THEN $sql$ COLUMNS(${outlier._literal(call['columns']::VARCHAR)}::VARCHAR[])
                         $sql$
                     ELSE 'COLUMNS(lambda c: c <> ''__outlier_position'')' END],
lambda chosen: outlier._render(call, $sql$
    WITH __outlier_rows AS NOT MATERIALIZED (${outlier._table(call['source'])}),
    __outlier_names AS (
        SELECT list_value(UNPACK(alias(${chosen}))) AS __outlier_names
        FROM (SELECT __outlier_rows.* FROM (SELECT 1)
            LEFT JOIN (FROM __outlier_rows LIMIT 0) AS __outlier_rows ON true)
    )
    ${replace(statement, '<is missing>', concat('outlier._is_missing(',
        CASE WHEN len(call['missing']) = 0 THEN chosen ELSE concat('outlier._unless_code(',
            chosen, ', ', outlier._literal(call['missing']::VARCHAR), '::VARCHAR[])') END, ')'))}
$sql$))[1])[1];
