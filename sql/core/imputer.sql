-- The wrapper for imputers that fill a column with one value for each group, in pure SQL.

-- An estimate, counted as _number counts, in the type that a filled column has. Integers and
-- decimals become DOUBLE, so that it is not rounded.
CREATE MACRO outlier._as_value
    (x DOUBLE, estimate) AS estimate,
    (x DATE, estimate) AS DATE '1970-01-01' + round(estimate)::INTEGER,
    (x TIMESTAMP, estimate) AS make_timestamp(estimate::BIGINT),
    (x TIMESTAMP_NS, estimate) AS make_timestamp_ns(estimate::BIGINT * 1000),
    (x TIMESTAMPTZ, estimate) AS make_timestamptz(estimate::BIGINT),
    (x TIMESTAMPTZ_NS, estimate) AS make_timestamptz(estimate::BIGINT)::TIMESTAMPTZ_NS,
    (x, estimate) AS NULL;

CREATE MACRO outlier._unless_nan(x) AS CASE WHEN NOT outlier._is_missing(x) THEN x END;

-- x, or the estimate in its place. An observed value that DOUBLE would change is an error.
CREATE MACRO outlier._or_estimate(x, estimate, name) AS
    CASE WHEN x IS NULL THEN outlier._as_value(x, estimate)
         WHEN outlier._kind(x) NOT IN ('integer', 'real') OR outlier._noise(x) > 0 THEN x
         WHEN typeof(x) NOT LIKE 'DECIMAL%' AND abs(outlier._number(x, NULL)) < 9e15 THEN x
         WHEN TRY(cast_to_type(TRY_CAST(x AS DOUBLE), x)) = x THEN x
         WHEN TRY(cast_to_type(TRY_CAST(x AS DOUBLE)::VARCHAR, x)) = x
             AND typeof(x) LIKE 'DECIMAL%' THEN x
         ELSE error(concat('Column "', name, '" holds ', x::VARCHAR, ', which the DOUBLE that a ',
                           'mean or median needs cannot hold. Cast it to DOUBLE first, or use the mode.'))
    END;

-- x, or in its place a value that may come from a baseline's column of another type. A value that
-- an exact type would have to round, such as 2.5 for an INTEGER, was never observed, and is not
-- used.
CREATE MACRO outlier._or_copy(x, copy) AS coalesce(x,
    CASE WHEN typeof(x) = typeof(copy) OR outlier._noise(x) > 0
           OR TRY(cast_to_type(cast_to_type(copy, x), copy)) = copy
         THEN TRY(cast_to_type(copy, x)) END);

-- `estimate` is an aggregate of a numeric column, {x}. Categories, and all columns if there is
-- no `estimate`, get their most frequent value, and the least of those that tie.
CREATE MACRO outlier._impute(arguments, estimate) AS
list_transform([arguments], lambda call:
list_transform([outlier._keys(call, '__outlier_source')], lambda keys: outlier._render(call, $sql$
    ${outlier._start(call, true)},
    ${if estimate IS NOT NULL}
        __outlier_usable AS (
            SELECT * [[columns: , CASE WHEN isfinite({number}) THEN {number} END AS {x}]]
            FROM __outlier_fitted
        ),
        __outlier_estimates AS (
            SELECT [[per: {key},]] [[columns,: ${estimate} AS {estimate}]]
            FROM ${outlier._ranked(call, '__outlier_usable', '{x}', estimate)}
            GROUP BY ALL
        ),
    ${end}
    [[columns:
        {modes} AS (
            SELECT ${keys['list']} arg_min({raw}, (-frequency, {raw})) AS {mode}
            FROM (
                SELECT ${keys['list']} {raw}, count(*) AS frequency
                FROM __outlier_fitted
                WHERE outlier._is_usable({raw}, {number})
                    ${if estimate IS NOT NULL} AND outlier._by_kind({raw}, false, true) ${end}
                GROUP BY ALL
            )
            GROUP BY ALL
        ),]]
    __outlier_filled AS (
        SELECT * [[columns: ,
            ${if estimate IS NOT NULL} outlier._by_kind({raw},
                outlier._or_estimate({value}, {estimate}, {name}),
                    outlier._or_copy({value}, {mode}))
            ${else} outlier._or_copy({value}, {mode}) ${end} AS {new}]]
        FROM (
            SELECT __outlier_source.*
                ${if estimate IS NOT NULL} [[columns: , {estimate}]] ${end}
                [[columns: , {mode}, outlier._unless_nan({raw}) AS {value}]]
            FROM __outlier_source
            ${if estimate IS NOT NULL} ${outlier._join_group(
                call, '__outlier_source', '__outlier_estimates', call['baseline'] IS NULL)} ${end}
            [[columns:
                ${if len(call['per']) > 0} LEFT JOIN {modes}
                    ON ${replace(keys['match'], '<other>', '{modes}')}
                ${else} CROSS JOIN {modes} ${end}]]
        )
    )
    ${outlier._imputed('__outlier_filled', false)} ${outlier._finish()}
$sql$))[1])[1];

-- An imputer's result, from a relation with each column's {value} as it was and its {new} one.
CREATE MACRO outlier._imputed(relation, is_repeated) AS $sql$
    SELECT * RENAME (
        imputed_columns AS previous_imputed_columns, __outlier_imputed AS imputed_columns
        ${if is_repeated} , imputation AS previous_imputation, __outlier_imputation AS imputation
            ${end})
    FROM (${outlier._rewritten(
        concat('(SELECT *, CASE WHEN [[columns OR: {value} IS NULL]] THEN list_filter(
            list_value([[columns,: CASE WHEN {value} IS NULL AND {new} IS NOT NULL
                THEN {name} END]]),
            lambda name: name IS NOT NULL) ELSE list_value() END AS __outlier_imputed
                FROM ', relation, ')'),
        ['__outlier_imputed', CASE WHEN is_repeated THEN '__outlier_imputation' END])})
$sql$;
