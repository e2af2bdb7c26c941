-- Distance from the mean, in standard deviations.
--
-- Choose it for roughly normal columns with few outliers; large ones inflate the deviation and
-- can hide each other.
--
-- Score: the largest `|x - mean| / sd` over the columns, with the sample standard deviation.
-- Among n rows no score can pass `(n - 1) / √n`, so a group too small to reach the cut (under 11
-- rows, by default) is not judged. A baseline needs two rows.
--
-- Default cut: 3.
--
-- Cost: linear.
CREATE MACRO outlier.zscore(
    @columns
    @side
    @detector
) AS TABLE FROM query(outlier._rule(@call,
    summary := outlier._mean_and_deviation(),
    score := outlier._in_spreads(outlier._on_side(side, '{deviation}')),
    cut := 3,
    needed := outlier._rows_for_z(baseline, top, threshold)));

-- The least n for which (n - 1) / √n exceeds the threshold.
CREATE MACRO outlier._rows_for_z(baseline, top, threshold) AS
    CASE WHEN baseline IS NOT NULL THEN 2
         WHEN top IS NOT NULL THEN 3
         ELSE list_transform([coalesce(TRY_CAST(threshold AS DOUBLE), 3)], lambda z:
             least(greatest(floor(pow((z + sqrt(z * z + 4)) / 2, 2) + 1e-9) + 1, 2),
                 1e18))[1]::BIGINT END;
