-- Distance outside the quartiles, in interquartile ranges: the box plot's rule.
--
-- Choose it for a rule that everyone knows. It flags about 0.7% of a normal column, and more of
-- a skewed one.
--
-- Score: the largest `max(Q1 - x, x - Q3, 0) / (Q3 - Q1)` over the columns, with interpolated
-- quartiles (Tukey 1977). Where the quartiles meet, the spread is 1.2533 times the mean absolute
-- deviation about the median. A group needs four rows to reach the cut, and a baseline needs two.
--
-- Default cut: 1.5.
--
-- Cost: linear, with [memory for medians](limits.md#memory).
--
-- Traits: flags_tails
CREATE MACRO outlier.iqr(
    @columns
    @side
    @detector
) AS TABLE FROM query(outlier._rule(@call,
    summary := outlier._median_and_quartiles(),
    score := outlier._in_spreads(outlier._on_side(side,
        '{deviation} - least(greatest({deviation}, {lower} - {centre}), {upper} - {centre})')),
    cut := 1.5,
    needed := CASE WHEN baseline IS NOT NULL THEN 2
                   WHEN top IS NOT NULL OR TRY_CAST(threshold AS DOUBLE) < 1 THEN 3 ELSE 4 END));
