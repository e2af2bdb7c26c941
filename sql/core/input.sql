-- The rows that every table function starts from.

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
-- spells it and its {raw} value. With no `columns`, each has a raw value, named after it. `role` is
-- what DuckDB's message calls the relation if it lacks a column.
CREATE MACRO outlier._with_raw(call, relation, role, codes := NULL) AS $sql$
    SELECT ${role}.* [[per: , ${role}.{} AS {key}]] [[columns: ,
        concat(alias(${role}.{})) AS {name}, ${outlier._coded(call, role || '.{}', codes)}
            AS {raw}]]
    ${if len(call['columns']) = 0}
        , ${outlier._coded(call, outlier._every_column(), codes)} AS "__outlier_raw_\0"
    ${end}
    FROM (${relation}) AS ${role}
$sql$;

-- The value, or NULL for one of the call's `missing` codes. If it has none, `codes` may name a
-- column of them.
CREATE MACRO outlier._coded(call, value, codes := NULL) AS $sql$
    ${if len(call['missing']) > 0}
        outlier._unless_code(outlier._typed(${value}),
            ${outlier._literal(call['missing']::VARCHAR)}::VARCHAR[])
    ${else} ${if codes IS NOT NULL}
        outlier._unless_any_code(outlier._typed(${value}), ${codes})
    ${else} outlier._typed(${value}) ${end} ${end}
$sql$;

CREATE MACRO outlier._unless_any_code(x, codes) AS
    CASE WHEN len(codes) = 0 THEN x ELSE outlier._unless_code(x, codes) END;

-- The baseline with its raw values, checked against the source's, which must be in __outlier_raw.
CREATE MACRO outlier._raw_baseline(call, relation) AS $sql$ (
    SELECT * FROM (${outlier._with_raw(call, relation, 'baseline')})
    WHERE true [[columns: AND outlier._same_unit(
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
