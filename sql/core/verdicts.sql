-- From scores to flags, and the columns that a detector ends with.

-- Scores within 1e-9 of each other, relatively, are ties.
CREATE MACRO outlier._exceeds(score, cut) AS score > cut + 1e-9 * abs(cut);

CREATE MACRO outlier._reaches(score, cut) AS score >= cut * (1 - 1e-9 * sign(cut));

-- CTEs that add __outlier_flag to __outlier_scored, by the default `cut`, `threshold` or `top`.
CREATE MACRO outlier._flagged(call, cut) AS $sql$
    ${outlier._check_one_of('threshold', call['threshold'], 'top', call['top'])}
    ${if call['top'] IS NULL}
        __outlier_flagged AS (
            SELECT *, outlier._exceeds(__outlier_score,
                ${if call['threshold'] IS NULL} coalesce(${cut}, 0)::DOUBLE
                ${else} '${call['threshold']}'::DOUBLE ${end}) AS __outlier_flag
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
$sql$;

-- A detector's result, from a relation with the user's columns and __outlier_score, __outlier_flag,
-- __outlier_column and __outlier_reason, and __outlier_NAME for each name in `more`. Earlier
-- results step aside.
CREATE MACRO outlier._verdicts(relation, more := []::VARCHAR[]) AS $sql$
    SELECT * RENAME (
        outlier_score AS previous_outlier_score, is_outlier AS previous_is_outlier,
        outlier_column AS previous_outlier_column, outlier_reason AS previous_outlier_reason,
        __outlier_score AS outlier_score, __outlier_flag AS is_outlier,
        __outlier_column AS outlier_column, __outlier_reason AS outlier_reason
        ${outlier._for_each(more, ', @ AS previous_@, __outlier_@ AS @')})
    FROM (
        SELECT ${outlier._own_columns()},
            __outlier_score, __outlier_flag, __outlier_column, __outlier_reason
            ${outlier._for_each(more, ', __outlier_@')}
        FROM ${relation}
    )
$sql$;
