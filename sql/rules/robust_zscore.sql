-- Distance from the median, in median absolute deviations.
--
-- Choose it over `zscore` when outliers may be large or many: up to half of a group can be wrong
-- without moving the fit.
--
-- Score: the largest `|x - median| / (1.4826 MAD)` over the columns (Iglewicz and Hoaglin 1993).
-- Where the MAD is 0 or rounding noise, the spread is 1.2533 times the mean absolute deviation
-- about the median. That spread cannot reach the cut under five rows, so smaller groups are not
-- judged. A baseline needs two rows.
--
-- Default cut: 3.5.
--
-- Cost: linear, with [memory for medians](limits.md#memory).
CREATE MACRO outlier.robust_zscore(
    @columns
    @side
    @detector
) AS TABLE FROM query(outlier._rule(@call,
    summary := outlier._median_and_deviation(),
    score := outlier._in_spreads(outlier._on_side(side, '{deviation}')),
    cut := 3.5,
    needed := CASE WHEN baseline IS NOT NULL THEN 2
                   WHEN top IS NOT NULL THEN 3
                   ELSE greatest(3, floor(1.2533 * least(TRY_CAST(threshold AS DOUBLE), 3.5))
                       + 1)::BIGINT
              END));

CREATE MACRO outlier._median_and_deviation() AS outlier._summary(
    outlier._quantile('{x}', 0.5) || ' AS {centre}',
    'CASE WHEN {mad} > {noise} THEN 1.4826 * {mad} ELSE {fallback} END',
    second := outlier._quantile('abs({x} - {centre})', 0.5) || ' AS {mad}, '
              || outlier._fallback_spread());
