-- How a column of any type becomes a number, for SQL rules and Python methods alike.
--
-- Overloads bind forty times faster than a CASE on typeof(). DuckDB widens smaller integers to
-- BIGINT, DECIMAL to DOUBLE and coarser timestamps to TIMESTAMP. The untyped overload is last.

-- A column of nothing but NULLs may have no type, as from an empty column of a data frame.
CREATE MACRO outlier._typed
    (x "NULL") AS x::DOUBLE,
    (x) AS x;

CREATE MACRO outlier._kind
    (x DOUBLE) AS 'real',
    (x BOOLEAN) AS 'integer',
    (x BIGINT) AS 'integer',
    (x HUGEINT) AS 'integer',
    (x UHUGEINT) AS 'integer',
    (x DATE) AS 'date',
    (x TIMESTAMP) AS 'timestamp',
    (x TIMESTAMP_NS) AS 'timestamp',
    (x TIMESTAMPTZ) AS 'instant',
    (x TIMESTAMPTZ_NS) AS 'instant',
    (x) AS 'other';

-- The nearest DOUBLE. Dates count days and timestamps count microseconds, from 1970. Any other
-- type is an error that gives `name`, or NULL if there is no name.
CREATE MACRO outlier._number
    (x DOUBLE, name) AS x,
    (x BOOLEAN, name) AS x::DOUBLE,
    (x BIGINT, name) AS x::DOUBLE,
    (x HUGEINT, name) AS x::DOUBLE,
    (x UHUGEINT, name) AS x::DOUBLE,
    (x DATE, name) AS outlier._since_epoch(x, x - DATE '1970-01-01'),
    (x TIMESTAMP, name) AS outlier._since_epoch(x, epoch_us(x)),
    (x TIMESTAMP_NS, name) AS outlier._since_epoch(x, epoch_ns(x) // 1000),
    (x TIMESTAMPTZ, name) AS outlier._since_epoch(x, epoch_us(x)),
    (x TIMESTAMPTZ_NS, name) AS outlier._since_epoch(x::TIMESTAMPTZ, epoch_ns(x) // 1000),
    (x, name) AS CASE WHEN name IS NOT NULL AND x IS NOT NULL
        THEN outlier._not_a_number(name, x)::DOUBLE END;

-- What that DOUBLE leaves out: (number - origin) + remainder centres any integer or time exactly.
CREATE MACRO outlier._remainder
    (x HUGEINT, number) AS CASE WHEN abs(number) >= 1e38 THEN (x::BIGNUM - number::BIGNUM)::DOUBLE
                                WHEN abs(number) >= 9e15 THEN (x - number::HUGEINT)::DOUBLE
                                    ELSE 0 END,
    (x BIGINT, number) AS CASE WHEN abs(number) >= 9e15 THEN (x - number::HUGEINT)::DOUBLE
        ELSE 0 END,
    (x UHUGEINT, number) AS CASE WHEN number >= 9e15 THEN (x::BIGNUM - number::BIGNUM)::DOUBLE
        ELSE 0 END,
    (x TIMESTAMP, number) AS 0e0,
    (x TIMESTAMP_NS, number) AS CASE WHEN isfinite(number) THEN epoch_ns(x) % 1000 * 1e-3
        ELSE 0 END,
    (x TIMESTAMPTZ, number) AS 0e0,
    (x TIMESTAMPTZ_NS, number) AS CASE WHEN isfinite(number) THEN epoch_ns(x) % 1000 * 1e-3
        ELSE 0 END,
    (x, number) AS 0e0;

CREATE MACRO outlier._since_epoch(moment, ticks) AS
    CASE WHEN isfinite(moment) THEN ticks::DOUBLE
         WHEN moment::VARCHAR = 'infinity' THEN 'inf'::DOUBLE
         WHEN moment IS NOT NULL THEN '-inf'::DOUBLE END;

CREATE MACRO outlier._not_a_number(name, x) AS
    error(concat(
        'Column "', name, '" is ', regexp_replace(typeof(x), '^ENUM.*', 'ENUM'),
        ' (such as ''', left(x::VARCHAR, 40), '''), and this function needs numbers, dates or ',
        'timestamps. Cast it in a view or CTE or, if it names groups, pass it as per.'));

-- The relative difference that rounding alone may cause. Only floats have any.
CREATE MACRO outlier._noise(x) AS
    CASE typeof(x) WHEN 'DOUBLE' THEN 1.8e-15 WHEN 'FLOAT' THEN 2.4e-7 ELSE 0e0 END;

-- One of two expressions, which may differ in type. Where a function takes categories, a boolean is
-- one.
CREATE MACRO outlier._by_kind
    (x DOUBLE, for_number, for_category) AS for_number,
    (x DATE, for_number, for_category) AS for_number,
    (x TIMESTAMP, for_number, for_category) AS for_number,
    (x TIMESTAMP_NS, for_number, for_category) AS for_number,
    (x TIMESTAMPTZ, for_number, for_category) AS for_number,
    (x TIMESTAMPTZ_NS, for_number, for_category) AS for_number,
    (x, for_number, for_category) AS for_category;

CREATE MACRO outlier._is_missing
    (x DOUBLE) AS x IS NULL OR isnan(x),
    (x) AS x IS NULL;

-- Whether x may take part in a fit: it is neither missing nor infinite.
CREATE MACRO outlier._is_usable(x, number) AS
    CASE WHEN outlier._kind(x) = 'other' THEN x IS NOT NULL ELSE isfinite(number) END;

-- NULL where x is one of the codes, which are text. A code that an exact type would have to
-- round, such as -999.5 for an INTEGER, matches nothing.
CREATE MACRO outlier._unless_code(x, codes) AS
    CASE WHEN NOT coalesce(list_contains(list_transform(codes, lambda code:
        CASE WHEN outlier._kind(x) NOT IN ('integer', 'real') OR typeof(x) = 'FLOAT'
               OR TRY_CAST(TRY(cast_to_type(code, x)) AS DOUBLE) = TRY_CAST(code AS DOUBLE)
             THEN TRY(cast_to_type(code, x)) END), x), false) THEN x END;

-- Days and microseconds cannot be compared with each other, or with plain numbers.
CREATE MACRO outlier._unit(kind) AS
    CASE WHEN kind IN ('integer', 'real') THEN 'numbers' WHEN kind = 'date' THEN 'dates'
         WHEN kind IN ('timestamp', 'instant') THEN 'timestamps' END;

CREATE MACRO outlier._same_unit(name, source_kind, baseline_kind) AS
    CASE WHEN outlier._unit(source_kind) <> outlier._unit(baseline_kind)
         THEN error(concat('Column "', name, '" holds ', outlier._unit(source_kind),
             ' in source but ',
                           outlier._unit(baseline_kind),
                               ' in baseline. Cast one to match the other.'))
         ELSE true END;

-- Text is not cast to match a number: the code 020110 is not 20110.
CREATE MACRO outlier._same_key(name, source_kind, baseline_kind) AS
    CASE WHEN (source_kind = 'other') = (baseline_kind = 'other') THEN true
         ELSE error(concat('The key "', name, '" is text in only one of source and baseline. ',
                           'Cast one to match the other.')) END;
