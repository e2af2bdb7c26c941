-- How a column of any type becomes a number, for SQL rules and Python methods alike.
-- Every test of typeof() is a constant, so only one branch is left when the query runs.

CREATE MACRO outlier._kind(type) AS
    CASE WHEN type IN ('DOUBLE', 'FLOAT') THEN lower(type)
         WHEN type LIKE '%INT' OR type IN ('INTEGER', 'UINTEGER', 'BOOLEAN') THEN 'integer'
         WHEN type LIKE 'DECIMAL(%)' THEN 'decimal'
         WHEN type = 'DATE' THEN 'date'
         WHEN type LIKE 'TIMESTAMP%ZONE' THEN 'instant'
         WHEN type LIKE 'TIMESTAMP%' AND type NOT LIKE '%]' THEN 'timestamp'
         ELSE 'other' END;

CREATE MACRO outlier._not_a_number(name, x) AS
    error(concat(
        'Column "', name, '" is ', regexp_replace(typeof(x), '^ENUM.*', 'ENUM'),
        ' (such as ''', left(x::VARCHAR, 40), '''), and this function needs numbers, dates or ',
        'timestamps. Cast it in a view or CTE or, if it names groups, pass it as per.'));

CREATE MACRO outlier._since_epoch(moment, ticks) AS
    CASE WHEN isfinite(moment) THEN ticks::DOUBLE
         WHEN moment > DATE '1970-01-01' THEN 'inf'::DOUBLE
         WHEN moment IS NOT NULL THEN '-inf'::DOUBLE END;

-- The nearest DOUBLE. Dates count days and timestamps count microseconds, from 1970.
CREATE MACRO outlier._number(x, name) AS
    CASE WHEN typeof(x) = 'DATE' THEN outlier._since_epoch(
             TRY_CAST(x AS DATE), TRY_CAST(x AS DATE) - DATE '1970-01-01')
         WHEN typeof(x) = 'TIMESTAMP_NS' THEN outlier._since_epoch(
             TRY_CAST(x AS TIMESTAMP_NS), epoch_ns(TRY_CAST(x AS TIMESTAMP_NS)) // 1000)
         WHEN typeof(x) LIKE 'TIMESTAMP%ZONE' THEN outlier._since_epoch(
             TRY_CAST(x AS TIMESTAMPTZ), epoch_us(TRY_CAST(x AS TIMESTAMPTZ)))
         WHEN typeof(x) IN ('TIMESTAMP', 'TIMESTAMP_S', 'TIMESTAMP_MS') THEN outlier._since_epoch(
             TRY_CAST(x AS TIMESTAMP), epoch_us(TRY_CAST(x AS TIMESTAMP)))
         WHEN outlier._kind(typeof(x)) <> 'other' THEN TRY_CAST(x AS DOUBLE)
         WHEN x IS NOT NULL THEN outlier._not_a_number(name, x) END;

-- What that DOUBLE leaves out: (number - origin) + remainder centres any integer or time exactly.
CREATE MACRO outlier._remainder(x, number) AS
    CASE WHEN typeof(x) = 'TIMESTAMP_NS' THEN
             CASE WHEN isfinite(number)
                  THEN (epoch_ns(TRY_CAST(x AS TIMESTAMP_NS)) % 1000)::DOUBLE / 1000 ELSE 0 END
         WHEN typeof(x) NOT IN ('BIGINT', 'UBIGINT', 'HUGEINT', 'UHUGEINT') THEN 0
         WHEN abs(number) >= 1e38 THEN (TRY_CAST(x AS BIGNUM) - number::BIGNUM)::DOUBLE
         WHEN abs(number) >= 9e15 THEN (TRY_CAST(x AS HUGEINT) - number::HUGEINT)::DOUBLE
         ELSE 0 END;

-- The relative difference that rounding alone may cause. Only floats have any.
CREATE MACRO outlier._noise(type) AS
    CASE type WHEN 'DOUBLE' THEN 1.8e-15 WHEN 'FLOAT' THEN 2.4e-7 ELSE 0e0 END;

-- NULL where x is one of the codes, which are text. A code that the column's type would have to
-- round, such as -999.5 for an INTEGER, matches nothing.
CREATE MACRO outlier._unless_code(x, codes) AS
    CASE WHEN NOT coalesce(list_contains(list_transform(codes, lambda code:
        CASE WHEN outlier._kind(typeof(x)) NOT IN ('integer', 'decimal')
               OR TRY_CAST(TRY(cast_to_type(code, x)) AS DOUBLE) = TRY_CAST(code AS DOUBLE)
             THEN TRY(cast_to_type(code, x)) END), x), false) THEN x END;

-- Days and microseconds cannot be compared with each other, or with plain numbers.
CREATE MACRO outlier._unit(type) AS
    CASE WHEN type = 'DATE' THEN 'dates'
         WHEN outlier._kind(type) IN ('timestamp', 'instant') THEN 'timestamps'
         WHEN outlier._kind(type) <> 'other' THEN 'numbers' END;

CREATE MACRO outlier._same_unit(name, in_source, in_baseline) AS
    CASE WHEN outlier._unit(in_source) <> outlier._unit(in_baseline)
         THEN error(concat('Column "', name, '" is ', in_source, ' in source but ', in_baseline,
                           ' in baseline. Cast one of them to match the other.'))
         ELSE true END;
