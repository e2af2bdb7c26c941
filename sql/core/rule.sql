-- The wrapper that gives a statistical rule the whole detector contract, in pure SQL.
--
-- A rule supplies, as plain expressions for one column:
--   statistics  stages of aggregates over {x}: see statistics.sql
--   score       a score from {x}, those statistics and {deviation}, which is {x} - {centre}
--               less rounding noise
--   cut         the default threshold
--   needed      the fewest rows with which a group could flag anything

CREATE MACRO outlier._exceeds(score, cut) AS score > cut + 1e-9 * abs(cut);

CREATE MACRO outlier._reaches(score, cut) AS score >= cut OR score >= cut - 1e-9 * abs(cut);

-- SQL for the part of a signed gap that counts on the chosen side.
CREATE MACRO outlier._on_side(side, gap) AS
    CASE side WHEN 'both' THEN $sql$ abs(${gap}) $sql$
              WHEN 'high' THEN $sql$ greatest(${gap}, 0) $sql$
              WHEN 'low' THEN $sql$ greatest(-(${gap}), 0) $sql$ END;

-- A gap in spreads. Any gap from a constant baseline is infinitely many.
CREATE MACRO outlier._in_spreads(gap, spread) AS
    CASE WHEN gap = 0 THEN 0e0 WHEN spread > 0 THEN gap / spread ELSE 'inf'::DOUBLE END;

CREATE MACRO outlier._rule(arguments, statistics, score, cut, needed) AS
list_transform([arguments], lambda call: outlier._render(call, $sql$
    ${outlier._check_flags(call['threshold'], call['top'])}
    WITH __outlier_rows AS NOT MATERIALIZED (${outlier._table(call['source'])}),
    __outlier_raw AS NOT MATERIALIZED (${outlier._with_raw(call, 'FROM __outlier_rows', 'source')}),
    __outlier_source AS NOT MATERIALIZED (${outlier._with_numbers('__outlier_raw')}),
    __outlier_fitted AS NOT MATERIALIZED (
        SELECT *
        FROM ${if call['baseline'] IS NULL} __outlier_source
             ${else} (${outlier._with_numbers(outlier._raw_baseline(call))}) ${end}
        WHERE [[columns AND: isfinite({number})]]
    ),
    ${outlier._statistics(statistics)},
    __outlier_compared AS (
        SELECT __outlier_source.*, ${outlier._all_but_keys(call, '__outlier_statistics')},
            [[columns: ${outlier._centred()} AS {x},
                outlier._noise({raw}) * abs({origin}) / {unit} AS {noise},
                CASE WHEN {spread} <= {noise} AND abs({x} - {centre}) <= {noise} THEN 0
                     ELSE {x} - {centre} END AS {deviation},]]
            [[columns OR: isinf({number})]] AS __outlier_is_infinite
        FROM __outlier_source
        ${outlier._join_group(call, '__outlier_source', '__outlier_statistics')}
    ),
    __outlier_scored AS (
        SELECT *,
            CASE WHEN [[columns OR: {number} IS NULL OR isnan({number})]] THEN NULL
                 WHEN __outlier_is_infinite THEN 'inf'::DOUBLE
                 WHEN __outlier_peers >= ${needed} THEN greatest([[columns,: {score}]])
            END AS __outlier_score
        FROM (SELECT * [[columns: , ${score} AS {score}]] FROM __outlier_compared)
    ),
    ${if call['top'] IS NULL}
        __outlier_flagged AS (
            SELECT *, outlier._exceeds(__outlier_score, '${coalesce(call['threshold'], cut)}'::DOUBLE)
                AS __outlier_flag
            FROM __outlier_scored
        ),
    ${else}
        __outlier_cuts AS (
            SELECT [[per: {key},]] min(__outlier_score) AS __outlier_cut
            FROM (
                SELECT [[per: {key},]] __outlier_score, row_number() OVER (
                    ${if len(call['per']) > 0} PARTITION BY [[per,: {key}]] ${end}
                    ORDER BY __outlier_score DESC) AS __outlier_place
                FROM __outlier_scored WHERE __outlier_score IS NOT NULL
            )
            WHERE __outlier_place <= ${call['top']}
            GROUP BY ALL
        ),
        __outlier_flagged AS (
            SELECT __outlier_scored.*,
                outlier._reaches(__outlier_score, __outlier_cut) AS __outlier_flag
            FROM __outlier_scored ${outlier._join_group(call, '__outlier_scored', '__outlier_cuts')}
        ),
    ${end}
    __outlier_blamed AS (
        SELECT *, CASE WHEN __outlier_flag THEN CASE [[columns:
            WHEN isinf({number})
              OR NOT __outlier_is_infinite AND outlier._reaches({score}, __outlier_score)
            THEN struct_pack(
                name := {name}, kind := outlier._kind({raw}), number := {number},
                rest := {rest}, origin := {origin}, centre := {centre} * {unit},
                gap := {deviation} * {unit})]]
        END END AS __outlier_blame
        FROM __outlier_flagged
    ),
    __outlier_explained AS (
        SELECT *, __outlier_blame['name'] AS __outlier_column, CASE
            WHEN __outlier_flag THEN outlier._far_from_usual(__outlier_blame, __outlier_peers)
            WHEN __outlier_flag IS NULL THEN outlier._not_judged(
                CASE [[columns: WHEN {number} IS NULL OR isnan({number}) THEN {name}]] END,
                __outlier_peers, ${needed}, ${call['baseline'] IS NOT NULL})
        END AS __outlier_reason
        FROM __outlier_blamed
    )
    ${outlier._verdicts('__outlier_explained')}
$sql$))[1];
