-- Combines one estimate from each imputed table into one, by Rubin's rules.
--
-- `source` has a row for each imputation, within each `per` group. The result has a row for each
-- group: the `per` columns, `imputations`, `estimate`, `standard_error`, the interval's `lower` and
-- `upper`, `df`, `total_variance` and `missing_information`.
--
-- With U the mean squared standard error and B the variance of the m estimates, the total variance
-- is `U + (1 + 1/m) B` (Rubin 1987). The degrees of freedom are Barnard and Rubin's (1999), and
-- `missing_information` is the fraction of the information that the gaps cost. A group with one
-- row, a missing value or a negative standard error gets NULLs.
--
-- Traits: summary
CREATE MACRO outlier.pool(
    @source
    estimate := 'estimate',             -- [name] The column of estimates.
    standard_error := 'standard_error', -- [name] The column of their standard errors.
    df := NULL,         -- [number_or_name] The degrees of freedom that complete data would have, or a column of them. By default, infinite.
    confidence := 0.95, -- [share] The interval's level.
    @per
) AS TABLE FROM query(list_transform([struct_update(@call,
    columns := list_filter(
    [estimate::VARCHAR, standard_error::VARCHAR, CASE WHEN TRY_CAST(df AS DOUBLE) IS NULL
        THEN df::VARCHAR END],
    lambda name: name IS NOT NULL))], lambda call: outlier._render(call, $sql$
    WITH __outlier_raw AS (${outlier._with_raw(call, outlier._table(call['source']), 'source')}),
    __outlier_moments AS (
        SELECT [[per: {key},]] count(*) AS m,
            CASE WHEN m > 1 AND bool_and(coalesce(
                [[columns: isfinite({number}) AND]] __outlier_number_2 >= 0, false))
            THEN avg(__outlier_number_1) END AS mean,
            var_samp(__outlier_number_1) * (1 + 1e0 / m) AS added,
            CASE WHEN mean IS NOT NULL THEN avg(__outlier_number_2 ** 2) + added END AS total,
            ${if len(call['columns']) = 3} avg(__outlier_number_3)
            ${else} '${coalesce(call['df'], 'inf')}'::DOUBLE ${end} AS complete
        FROM (
            SELECT [[per: {key},]] [[columns,: {number}]]
            FROM (${outlier._with_numbers('__outlier_raw', false)})
        )
        GROUP BY ALL
    ),
    __outlier_pooled AS (
        SELECT *, CASE WHEN total = 0 THEN 0 ELSE added / total END AS share,
            outlier._barnard_rubin(m, share, complete) AS freedom,
            __outlier_t_quantile(freedom, 0.5 + '${call['confidence']}'::DOUBLE / 2) * sqrt(total)
                AS margin
        FROM __outlier_moments
    )
    SELECT [[per: {key} AS {},]] p.m AS imputations, p.mean AS estimate,
        sqrt(p.total) AS standard_error,
        p.mean - p.margin AS lower, p.mean + p.margin AS upper, p.freedom AS df,
            p.total AS total_variance,
        p.share + (1 - p.share) * 2 / (p.freedom + 3) AS missing_information
    FROM __outlier_pooled AS p
$sql$))[1]);

CREATE MACRO outlier._barnard_rubin(m, share, complete) AS
    CASE WHEN isinf(complete) AND share = 0 THEN complete
         WHEN isinf(complete) THEN (m - 1) / share ** 2
         WHEN share < 1 AND complete > 0
         THEN 1 / (share ** 2 / (m - 1) + (complete + 3) / (complete + 1) / complete
             / (1 - share)) END;
