-- The summaries that several functions share: see statistics.sql.

CREATE MACRO outlier._mean_and_deviation() AS
    outlier._summary('avg({x}) AS {centre}, stddev_samp({x}) AS {sd}', '{sd}');

-- Where more than half of a group is one value, a spread from quantiles is 0. This one is not.
-- The factor makes it a normal distribution's standard deviation.
CREATE MACRO outlier._fallback_spread() AS '1.2533 * avg(abs({x} - {centre})) AS {fallback}';

CREATE MACRO outlier._median_and_quartiles() AS outlier._summary(
    outlier._quartiles('{x}') || ' AS {quartiles}',
    'CASE WHEN {upper} - {lower} > {noise} THEN {upper} - {lower} ELSE {fallback} END',
    derived := ', {quartiles}[1] AS {lower}, {quartiles}[2] AS {centre}, {quartiles}[3] AS {upper}',
    second := outlier._fallback_spread(), second_if := '{upper} - {lower} <= {noise}');

CREATE MACRO outlier._mean_and_range() AS outlier._summary(
    'avg({x}) AS {centre}, min({x}) AS {least}, max({x}) AS {greatest}', '{greatest} - {least}');
