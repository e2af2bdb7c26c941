-- Exact quantiles of one column, in one of two ways.
--
-- quantile_cont is the quicker, but holds ten bytes a row that DuckDB cannot spill, and fails once
-- that passes about half of memory_limit. Under a small limit, the rows are ranked by a sort
-- instead, which can spill, and a quantile is a weighted sum of the one or two rows beside it.

CREATE MACRO outlier._is_short_of_memory() AS
    regexp_matches(current_setting('memory_limit'), '[KM]iB|^[0-3]\.\d GiB|^4\.0 GiB');

-- SQL for an aggregate of `value` over a relation from _ranked.
CREATE MACRO outlier._quantile(value, share) AS $sql$
    ${if outlier._is_short_of_memory()} ${outlier._by_rank(value, share)}
    ${else} quantile_cont(${value}, ${share}) ${end}
$sql$;

-- The same for a list of the three quartiles, which then share one copy of the values.
CREATE MACRO outlier._quartiles(value) AS $sql$
    ${if outlier._is_short_of_memory()}
        list_value(${outlier._by_rank(value, 0.25)}, ${outlier._by_rank(value, 0.5)},
                   ${outlier._by_rank(value, 0.75)})
    ${else} quantile_cont(${value}, list_value(0.25, 0.5, 0.75)) ${end}
$sql$;

CREATE MACRO outlier._by_rank(value, share) AS
    $sql$ sum(${value} * greatest(0, 1 - abs({rank} - ${share}e0 * {last_rank}))) $sql$;

-- The relation, with the ranks of `value` in each group if the aggregates need them.
CREATE MACRO outlier._ranked(call, relation, value, aggregates) AS $sql$
    ${if contains(aggregates, '{rank}')} (
        SELECT * [[columns: ,
            row_number() OVER (peers ORDER BY ${value} ASC NULLS LAST) - 1 AS {rank},
            count(${value}) OVER (peers ORDER BY ${value} ASC NULLS LAST
                ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) - 1 AS {last_rank}]]
        FROM ${relation}
        WINDOW peers AS (${if len(call['per']) > 0} PARTITION BY [[per,: {key}]] ${end})
    ) ${else} ${relation} ${end}
$sql$;
