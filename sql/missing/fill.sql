-- The simple imputers as window functions, for a SELECT list.

-- `x`, or where it is missing, what `impute_mean` would give.
CREATE MACRO outlier.fill_mean(
    @expression
) AS outlier._fill(x, per, missing,
    avg(outlier._finite(x, missing, NULL)) OVER (PARTITION BY per));

-- `x`, or where it is missing, what `impute_median` would give.
CREATE MACRO outlier.fill_median(
    @expression
) AS outlier._fill(x, per, missing,
    quantile_cont(outlier._finite(x, missing, NULL), 0.5) OVER (PARTITION BY per));

-- `x`, or where it is missing, what `impute_mode` would give.
CREATE MACRO outlier.fill_mode(
    @expression
) AS outlier._fill_mode(x, per, missing);
