-- Finds the peers of unit_price, and their median and spread.
--
-- Levels are settled from counts alone, so that medians are taken only of the groups that some row
-- is compared with. Keys are {peer} columns here, so a level's text holds none of the user's names.

-- CTEs that end in __outlier_norms, which has a row for each combination of the source's keys.
CREATE MACRO outlier._peer_levels(call) AS
list_transform([list_transform(list_transform(call['peers'], lambda level, place: {
    'place': place,
    'label': outlier._literal(
        coalesce(list_aggregate(call['per'] || level, 'string_agg', ', '), 'all rows')),
    'keys': outlier._keys_of(call, level),
    'entity': CASE WHEN call['entity'] IS NOT NULL
                   THEN '__outlier_peer_' || len(call['others']) END}),
    lambda level: struct_insert(level, voted := outlier._voted(level['keys'], level['entity'])))],
lambda levels: $sql$
    __outlier_counts AS MATERIALIZED (
        SELECT __outlier_all, [[others: {peer},]] count(*) AS __outlier_count
        FROM __outlier_priced GROUP BY ALL
    ),
    ${list_aggregate(list_transform(levels,
        lambda level: outlier._level_sizes(level, greatest(call['min_peers'], 3))), 'string_agg',
            '')}
    __outlier_chosen AS MATERIALIZED (
        SELECT cells.*, coalesce(${list_aggregate(list_transform(levels, lambda level:
            concat('__outlier_sizes_', level['place'], '.__outlier_place')), 'string_agg', ', ')})
            AS __outlier_place
        FROM (
            SELECT DISTINCT ${list_aggregate(outlier._peer_keys(call), 'string_agg', ', ')}
            FROM __outlier_declared
        ) AS cells
        ${list_aggregate(list_transform(levels, lambda level: outlier._on_keys(
            level['keys'], 'LEFT JOIN', 'cells', '__outlier_sizes_' || level['place'])),
            'string_agg', '')}
    ),
    ${list_aggregate(list_transform(levels, lambda level: outlier._level_norms(level)),
        'string_agg', '')}
    __outlier_norms AS (
        SELECT *, NULL::VARCHAR AS __outlier_level, NULL::BIGINT AS __outlier_peers,
            NULL::DOUBLE AS __outlier_centre, NULL::DOUBLE AS __outlier_reach
        FROM __outlier_chosen WHERE __outlier_place IS NULL
        ${list_aggregate(list_transform(levels, lambda level:
            ' UNION ALL SELECT * FROM __outlier_norms_' || level['place']), 'string_agg', '')}
    )
$sql$)[1];

-- A constant key gives a level with no columns something to join on.
CREATE MACRO outlier._keys_of(call, names) AS coalesce(nullif(list_sort(list_distinct(list_transform(
    call['per'] || names, lambda name: '__outlier_peer_' || list_position(call['others'], name)))),
    []), ['__outlier_all']);

CREATE MACRO outlier._peer_keys(call) AS list_sort(list_distinct(flatten(
    list_transform(call['peers'], lambda level: outlier._keys_of(call, level)))));

CREATE MACRO outlier._on_keys(keys, kind, a, b) AS $sql$
    ${kind} ${b} ON true
    ${outlier._for_each(keys, concat(' AND ', a, '.@ IS NOT DISTINCT FROM ', b, '.@'))}
$sql$;

CREATE MACRO outlier._level_sizes(level, least) AS $sql$
    __outlier_sizes_${level['place']} AS MATERIALIZED (
        SELECT ${outlier._for_each(level['keys'], '@, ')} ${level['place']} AS __outlier_place,
            sum(__outlier_count)::BIGINT AS __outlier_peers,
            ${if level['entity'] IS NULL} __outlier_peers ${else} count(DISTINCT ${level['entity']})
                + max(CASE WHEN ${level['entity']} IS NULL THEN 1 ELSE 0 END) ${end}
                AS __outlier_votes
        FROM __outlier_counts GROUP BY ${list_aggregate(level['keys'], 'string_agg', ', ')}
        HAVING __outlier_peers >= ${least} AND __outlier_votes >= 3
    ),
$sql$;

CREATE MACRO outlier._level_norms(level) AS replace($sql$
    __outlier_used_# AS (
        SELECT DISTINCT ${list_aggregate(level['keys'], 'string_agg', ', ')}
        FROM __outlier_chosen WHERE __outlier_place = #
    ),
    __outlier_logs_# AS NOT MATERIALIZED (
        SELECT __outlier_priced.* FROM __outlier_priced
        ${outlier._on_keys(level['keys'], 'JOIN', '__outlier_priced', '__outlier_used_#')}
    ),
    __outlier_centres_# AS MATERIALIZED (${replace(level['voted'], '<rows>', '__outlier_logs_#')}),
    __outlier_gaps_# AS NOT MATERIALIZED (
        SELECT logs.* REPLACE (
            abs(logs.__outlier_x_1 - __outlier_centres_#.__outlier_x_1) AS __outlier_x_1)
        FROM __outlier_priced AS logs
        ${outlier._on_keys(level['keys'], 'JOIN', 'logs', '__outlier_centres_#')}
    ),
    __outlier_spreads_# AS (${replace(level['voted'], '<rows>', '__outlier_gaps_#')}),
    __outlier_norms_# AS (
        SELECT chosen.*, ${level['label']}, __outlier_peers, __outlier_centres_#.__outlier_x_1,
            3.5 * 1.4826 * __outlier_spreads_#.__outlier_x_1
                * (1 + 7 / sqrt(1e0 * __outlier_peers * __outlier_votes)
                     + 90 / (1e0 * __outlier_peers * __outlier_votes))
        FROM __outlier_chosen AS chosen
        ${outlier._on_keys(level['keys'], 'JOIN', 'chosen', '__outlier_sizes_#')}
        ${outlier._on_keys(level['keys'], 'JOIN', 'chosen', '__outlier_centres_#')}
        ${outlier._on_keys(level['keys'], 'JOIN', 'chosen', '__outlier_spreads_#')}
        WHERE chosen.__outlier_place = #
    ),
$sql$, '#', level['place']::VARCHAR);

-- A query for the median of each group of `<rows>`, in which each entity has one vote: the median
-- of the medians by entity.
CREATE MACRO outlier._voted(keys, entity) AS list_reduce(list_transform(
    CASE WHEN entity IS NULL THEN [keys] ELSE [keys, keys || [entity]] END,
    lambda each: outlier._medians(each)),
    lambda whole, part: replace(whole, '<rows>', concat('(', part, ')')));

CREATE MACRO outlier._medians(keys) AS
list_transform([{'per': keys, 'columns': ['x'], 'order_by': keys, 'others': keys,
                 'median': outlier._quantile('{x}', 0.5)}],
lambda call: outlier._render(call, $sql$
    SELECT [[per: {key} AS {},]] [[columns: ${call['median']} AS {x}]]
    FROM ${outlier._ranked(call, '(SELECT [[per: {} AS {key},]] __outlier_x_1 FROM <rows>)', '{x}',
        call['median'])}
    GROUP BY [[per,: {key}]]
$sql$))[1];
