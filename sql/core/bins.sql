-- The wrapper for rules that count rows in bins. A category or a boolean is a bin of its own.
--
-- A rule supplies, beside what rule.sql asks for:
--   bin       a number's bin, from the statistics, {x} and {deviation}
--   score     one column's score, which may also read {bin} and {count}, its fitted rows
--   total     the row's score. If `is_joint`, it may read __outlier_count: the fitted rows that
--             share all of the row's bins.
--   profile   aggregates over a group's bins that `cut` may read. If `is_joint`, they see each
--             __outlier_count; if not, they give one column's `part` and `variance` from its
--             {score} and {count}, which are summed to __outlier_part and __outlier_variance.

CREATE MACRO outlier._binned(call, relation, is_sure) AS $sql$
    SELECT * [[columns: , outlier._by_kind({raw}, {bin}, {raw}) AS {cell}]]
    FROM (
        SELECT * [[columns: , CASE WHEN outlier._by_kind({raw}, true, false)
            THEN ${call['bin']} END AS {bin}]]
        FROM (${outlier._compared(call, relation, is_sure)})
    )
$sql$;

CREATE MACRO outlier._in_rare_bin(blame, label, peers, together) AS concat(
    CASE WHEN blame['is_category']
         THEN format('{} ''{}'' occurs in {:,} of {:,} peers', blame['name'], label,
             blame['count'], peers)
         ELSE format('{}, with {:,} of them in its bin',
                     outlier._far_from_usual(blame, peers), blame['count']) END,
    CASE WHEN together < blame['count']
         THEN format(', and {:,} with its combination of columns', together) END);

CREATE MACRO outlier._binned_rule(arguments, summary, bin, score, total, is_joint, profile, cut,
    needed) AS
list_transform([struct_insert(arguments, summary := summary, needed := needed, bin := bin,
    score := score)], lambda call:
list_transform([outlier._keys(call, 'binned')], lambda keys: outlier._render(call, $sql$
    ${outlier._start(call, true)},
    ${outlier._statistics(call, true)},
    __outlier_fitted_bins AS ${if is_joint OR len(call['columns']) = 1} NOT ${end} MATERIALIZED (
        SELECT [[per: {key},]] __outlier_peers [[columns: , {bin}, {cell}]]
        FROM (${outlier._binned(call, '__outlier_fitted', true)})
        WHERE [[columns AND: outlier._is_usable({raw}, {number})]]
    ),
    ${if is_joint}
        __outlier_cells AS MATERIALIZED (
            SELECT [[per: {key},]] __outlier_peers, [[columns: {cell},]] count(*) AS __outlier_count
            FROM __outlier_fitted_bins GROUP BY ALL
        ),
    ${end}
    [[columns:
        {counts} AS MATERIALIZED (
            SELECT ${keys['list']} __outlier_peers, {cell},
                ${if is_joint} sum(__outlier_count)::BIGINT AS {count} FROM __outlier_cells
                ${else} {bin}, count(*) AS {count} FROM __outlier_fitted_bins ${end}
            GROUP BY ALL
        ),]]
    __outlier_profile AS (
        ${if is_joint} SELECT [[per: {key},]] ${profile} FROM __outlier_cells
        ${else}
            SELECT [[per: {key},]] sum(part) AS __outlier_part, sum(variance) AS __outlier_variance
            FROM ([[columns UNION ALL:
                SELECT ${keys['list']} ${profile}
                FROM (SELECT *, ${call['score']} AS {score} FROM {counts}) GROUP BY ALL]])
        ${end} GROUP BY ALL
    ),
    __outlier_counted AS (
        SELECT binned.*, [[columns: coalesce({counts}.{count}, 0) AS {count},]]
            ${if is_joint}
                coalesce(${if len(call['columns']) > 1} __outlier_cells.__outlier_count
                         ${else} __outlier_count_1 ${end}, 0)
            ${else} NULL::BIGINT ${end} AS __outlier_count,
            ${outlier._all_but_keys(call, '__outlier_profile')}
        FROM (${outlier._binned(call, '__outlier_source', call['baseline'] IS NULL)}) AS binned
        [[columns:
            LEFT JOIN {counts} ON ${replace(keys['match'], '<other>', '{counts}')}
                AND binned.{cell} = {counts}.{cell}]]
        ${if is_joint AND len(call['columns']) > 1}
            LEFT JOIN __outlier_cells ON ${outlier._same_group('binned', '__outlier_cells')}
                [[columns: AND binned.{cell} = __outlier_cells.{cell}]]
        ${end}
        ${outlier._join_group(call, 'binned', '__outlier_profile')}
    ),
    __outlier_compared AS (
        SELECT * [[columns: , ${call['score']} AS {score}]] FROM __outlier_counted
    ),
    ${outlier._judged(call, total, cut,
        'outlier._in_rare_bin(__outlier_blame, __outlier_blame.label, __outlier_peers,
                              __outlier_count)',
        ', is_category := {bin} IS NULL, label := {raw}::VARCHAR, count := {count}')}
$sql$))[1])[1];
