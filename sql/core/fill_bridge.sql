-- The bridge for imputers that run in Python; see bridge.sql.
--
-- For each cell that it fills, the UDF returns an estimate or a donor row. A donor's value is
-- fetched here, so it keeps its type and every digit. A join in place of that subquery would be
-- estimated as huge, and DuckDB would then hash the whole source.

-- `copies` says that numbers, too, come from donors.
CREATE MACRO outlier._bridge_fills(arguments, copies, tables := NULL) AS
list_transform([arguments], lambda call: outlier._render(call, $sql$
    WITH ${outlier._pairs(call, true)},
    __outlier_fills AS (
        SELECT * [[columns: , __outlier_estimates[{#}] AS {estimate},
            __outlier_donors[{#}] AS {donor}]]
        FROM (SELECT unnest(__outlier_fill(${outlier._udf_arguments(call)}), max_depth := 2)
            FROM __outlier_pairs)
    ),
    __outlier_fetched AS (
        SELECT __outlier_id, __outlier_imputation [[columns: , {estimate}, (
            SELECT donors.{raw}
            FROM ${if call['baseline'] IS NULL} __outlier_raw ${else} __outlier_past ${end}
                AS donors
            WHERE donors.__outlier_id = fills.{donor}
                AND outlier._by_kind(donors.{raw}, ${copies}, true)
        ) AS {copy}]]
        FROM __outlier_fills AS fills
    ),
    __outlier_filled AS (
        SELECT * [[columns: , outlier._by_kind({raw},
            ${if copies} outlier._or_copy({value}, {copy})
            ${else} outlier._or_estimate({value}, {estimate}, {name}) ${end},
            outlier._or_copy({value}, {copy})) AS {new}]]
        FROM (
            SELECT * [[columns: , outlier._unless_nan({raw}) AS {value}]]
            FROM __outlier_raw, (
                SELECT range::INTEGER AS __outlier_imputation
                    FROM range(1, ${coalesce(tables, 1)} + 1))
        ) LEFT JOIN __outlier_fetched USING (__outlier_id, __outlier_imputation)
    )
    ${outlier._imputed('__outlier_filled', tables IS NOT NULL)}
$sql$))[1];
