-- The rows that every table function starts from, and the columns that a detector ends with.

-- The facade adds __outlier_position, to return rows in their first order.
CREATE MACRO outlier._is_reserved(name) AS
    starts_with(lower(name), '__outlier') AND name <> '__outlier_position';

-- A query for a table, refused if it has a reserved name. COLUMNS() does not allow error(), so
-- the message is raised, while the statement is bound, as a failed cast.
CREATE MACRO outlier._table(name) AS $sql$
    SELECT COLUMNS(lambda c: CASE WHEN outlier._is_reserved(c)
        THEN ('Column names that begin __outlier are reserved. Rename ' || c)::BOOLEAN
            ELSE true END)
    FROM query_table(${outlier._literal(name)})
$sql$;

CREATE MACRO outlier._own_columns() AS 'COLUMNS(lambda c: NOT outlier._is_reserved(c))';

-- A query that adds {key} for each of `per`, and for each of `columns` its {name} as the table
-- spells it and its {raw} value, NULL for a missing code. `role` is what DuckDB's message calls
-- the relation if it lacks a column.
CREATE MACRO outlier._with_raw(call, relation, role) AS $sql$
    SELECT ${role}.* [[per: , ${role}.{} AS {key}]] [[columns: ,
        concat(alias(${role}.{})) AS {name},
        ${if len(call['missing']) > 0}
            outlier._unless_code(outlier._typed(${role}.{}),
                ${outlier._literal(call['missing']::VARCHAR)}::VARCHAR[])
        ${else} outlier._typed(${role}.{}) ${end} AS {raw}]]
    FROM (${relation}) AS ${role}
$sql$;

-- The baseline with its raw values, checked against the source's, which must be in __outlier_raw.
CREATE MACRO outlier._raw_baseline(call, relation) AS $sql$ (
    SELECT * FROM (${outlier._with_raw(call, relation, 'baseline')})
    WHERE [[columns AND: outlier._same_unit(
        {name}, outlier._kind((SELECT {raw} FROM __outlier_raw)), outlier._kind({raw}))]]
        [[per: AND outlier._same_key(alias({}),
            outlier._kind((SELECT {key} FROM __outlier_raw)), outlier._kind({key}))]]
) $sql$;

-- Adds {number} and {rest} to raw values: see numbers.sql. A category is an error or, if the
-- function is `mixed`, has no {number}.
CREATE MACRO outlier._with_numbers(relation, mixed) AS $sql$
    SELECT * [[columns: , outlier._remainder({raw}, {number}) AS {rest}]]
    FROM (
        SELECT * [[columns: ,
            outlier._number({raw}, ${if mixed} NULL ${else} {name} ${end}) AS {number}]]
        FROM ${relation}
    )
$sql$;

-- A detector's result, from a relation with the user's columns and __outlier_score, __outlier_flag,
-- __outlier_column, __outlier_reason and perhaps __outlier_cluster. Earlier results step aside.
CREATE MACRO outlier._verdicts(relation, has_clusters := false) AS $sql$
    SELECT * RENAME (
        outlier_score AS previous_outlier_score, is_outlier AS previous_is_outlier,
        outlier_column AS previous_outlier_column, outlier_reason AS previous_outlier_reason,
        __outlier_score AS outlier_score, __outlier_flag AS is_outlier,
        __outlier_column AS outlier_column, __outlier_reason AS outlier_reason
        ${if has_clusters}
            , outlier_cluster AS previous_outlier_cluster, __outlier_cluster AS outlier_cluster
        ${end})
    FROM (
        SELECT ${outlier._own_columns()},
            __outlier_score, __outlier_flag, __outlier_column, __outlier_reason
            ${if has_clusters} , __outlier_cluster ${end}
        FROM ${relation}
    )
$sql$;
