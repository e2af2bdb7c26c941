-- Rows that fall in an empty or rare bin of the columns' joint histogram.
--
-- Choose it to find rare categories and rare combinations of a few columns, or to apply bands
-- that are given to you as `edges`.
--
-- Score: `-ln(share of the fitted rows in the row's bin)`, where an empty bin counts as half a
-- row. A category or a boolean is a bin of its own. Bins hold their lower edge. By default, numbers
-- get bins of width `12 IQR n^(-1/(d + 2))` for d columns, one of them centred on the median, so
-- that a huge value cannot stretch them. With those bins, the share of a value that is alone in
-- its bin is divided by its distance from the median in bins, so that farther values rank higher.
--
-- Default cut: a bin is rare if it is empty, if it holds under 2% of what the occupied bins hold
-- on average, or if it holds a single row while at most a tenth of the rows are alone in theirs.
-- That takes ten rows; `min_share` takes more than `1 / min_share`. A baseline needs two.
--
-- Cost: linear.
--
-- Traits: mixed
CREATE MACRO outlier.histogram(
    @columns
    bins := NULL,      -- [count] This many equal bins between each column's least and greatest value.
    edges := NULL,     -- [edges] Ascending bin edges for every numeric column. The end bins are open.
    min_share := NULL, -- [share] Flag the bins that hold less than this share of the rows.
    @detector
) AS TABLE FROM query(outlier._binned_rule(@call,
    summary := CASE WHEN bins IS NULL AND edges IS NULL THEN outlier._median_and_quartiles()
                    ELSE outlier._mean_and_range() END,
    bin := $sql$
        ${outlier._check_one_of('bins', bins, 'edges', edges)}
        ${outlier._check_one_of('min_share', min_share, 'threshold or top',
            coalesce(threshold::VARCHAR, top::VARCHAR))}
        ${if edges IS NOT NULL}
            ${list_aggregate(list_transform(outlier._check_edges('edges', edges),
                lambda edge: concat('({number} >= ''', edge, '''::DOUBLE)::INTEGER')),
                    'string_agg', ' + ')}
        ${else}
            CASE WHEN {spread} <= {noise} THEN sign({deviation})
            ${if bins IS NOT NULL}
                WHEN {x} = {greatest} THEN ${TRY_CAST(bins AS INTEGER)} - 1
                ELSE floor(({x} - {least}) / {spread} * ${TRY_CAST(bins AS INTEGER)} + 1e-9)
            ${else}
                ELSE floor(0.5 + 1e-9 + {deviation} / {spread} / 12
                           * pow(__outlier_peers, 1e0 / ${len(outlier._as_list(columns)) + 2}))
            ${end} END
        ${end} $sql$,
    score := $sql$ 1e0 / greatest({count}, 0.5e0)
        ${if bins IS NULL AND edges IS NULL} * greatest(1, CASE WHEN {count} <= 1
            THEN abs({bin}) END) ${end} $sql$,
    total := $sql$ ln(__outlier_peers / greatest(__outlier_count, 0.5e0)
        ${if bins IS NULL AND edges IS NULL}
            * greatest(1 [[columns: , CASE WHEN {count} <= 1 THEN abs({bin}) END]])
        ${end}) $sql$,
    is_joint := true,
    profile := 'count(*) AS __outlier_bins,
                count(CASE WHEN __outlier_count = 1 THEN 1 END) AS __outlier_alone',
    cut := $sql$
        -ln(greatest(0.75e0 / greatest(__outlier_peers, 1),
        ${if min_share IS NOT NULL} '${TRY_CAST(min_share AS DOUBLE)}'::DOUBLE
        ${else} 0.02e0 / __outlier_bins
            ${if baseline IS NULL}
                , CASE WHEN __outlier_alone BETWEEN 1 AND 0.1 * __outlier_peers
                    THEN 1.5e0 / __outlier_peers END
            ${end}
        ${end})) $sql$,
    needed := CASE WHEN baseline IS NOT NULL THEN 2
                   WHEN top IS NOT NULL THEN 3
                   ELSE floor(least(1e18, 1e-9 + coalesce(
                       1 / TRY_CAST(min_share AS DOUBLE), exp(TRY_CAST(threshold AS DOUBLE)),
                           9)))::BIGINT + 1
              END));
