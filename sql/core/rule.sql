-- The wrapper that gives a statistical rule the whole detector contract, in pure SQL.
--
-- A rule supplies:
--   summary  its statistics: see statistics.sql
--   score    one column's score, a plain expression of those and of {x} and {deviation}
--   cut      the default threshold
--   needed   the fewest rows with which a group could flag anything

CREATE MACRO outlier._rule(arguments, summary, score, cut, needed) AS
list_transform([struct_insert(arguments, summary := summary, needed := needed)],
lambda call: outlier._render(call, $sql$
    ${outlier._start(call, false)},
    ${outlier._statistics(call, true)},
    __outlier_compared AS (
        SELECT * [[columns: , ${score} AS {score}]]
        FROM (${outlier._compared(call, '__outlier_source', call['baseline'] IS NULL)})
    ),
    ${outlier._judged(call, 'greatest([[columns,: {score}]])', cut,
        'outlier._far_from_usual(__outlier_blame, __outlier_peers)', '')}
$sql$))[1];

-- SQL for the part of a signed gap that counts on the chosen side.
CREATE MACRO outlier._on_side(side, gap) AS
    replace(CASE lower(side::VARCHAR) WHEN 'high' THEN 'greatest(@, 0)'
        WHEN 'low' THEN 'greatest(-(@), 0)' ELSE 'abs(@)' END, '@', gap);

-- SQL for a gap in spreads. Any gap from a constant baseline is infinitely many.
CREATE MACRO outlier._in_spreads(gap) AS replace($sql$
    CASE WHEN {spread} > 0 THEN @ / {spread} WHEN @ > 0 THEN 'inf'::DOUBLE ELSE 0 END
$sql$, '@', gap);

-- The rest of a rule's statement, from __outlier_compared with a {score} for each column. `total`
-- is the row's score, and `reason` may read __outlier_blame: the facts of the column that scores
-- highest, among them any `more_facts`. The call holds `needed`. The facts are a column, since
-- DuckDB would set up a lambda anew for each batch of rows.
CREATE MACRO outlier._judged(call, total, cut, reason, more_facts) AS $sql$
    __outlier_scored AS (
        SELECT *,
            CASE WHEN __outlier_peers >= ${call['needed']} [[columns:
                AND outlier._is_usable({raw}, {number})]]
                 THEN ${total}
                 WHEN [[columns OR: outlier._is_missing({raw})]] THEN NULL
                 WHEN [[columns OR: isinf({number})]] THEN 'inf'::DOUBLE
            END AS __outlier_score
        FROM __outlier_compared
    ),
    ${outlier._flagged(call, cut)}
    __outlier_explained AS (
        SELECT *,
            CASE WHEN __outlier_flag THEN CASE
                [[columns: WHEN isinf({number}) THEN {name}]]
                [[columns: WHEN outlier._reaches({score}, __outlier_highest) THEN {name}]]
            END END AS __outlier_column,
            CASE WHEN __outlier_flag IS NOT false THEN CASE
                [[columns: WHEN outlier._is_missing({raw})
                    THEN concat('Not judged: ', {name}, ' is missing')]]
                [[columns: WHEN isinf({number}) THEN {name} || ' is infinite']]
                WHEN __outlier_peers IS NULL THEN 'Not judged: its group is not in the baseline'
                WHEN __outlier_flag IS NULL
                    THEN outlier._too_few(${call['needed']}, ${call['baseline'] IS NOT NULL})
                ELSE ${reason}
            END END AS __outlier_reason
        FROM (
            SELECT *, CASE [[columns:
                WHEN __outlier_flag AND outlier._reaches({score}, __outlier_highest)
                THEN struct_pack(
                    name := {name}, kind := outlier._kind({raw}), number := {number},
                    rest := {rest}, origin := {origin}, centre := {centre} * {unit},
                    gap := {deviation} * {unit} ${more_facts})]] END AS __outlier_blame
            FROM (
                SELECT *, greatest([[columns,: {score}]]) AS __outlier_highest
                FROM __outlier_flagged
            )
        )
    )
    ${outlier._verdicts('__outlier_explained')} ${outlier._finish()}
$sql$;
