-- What the macros for a SELECT list share.
--
-- DuckDB cannot choose an overload for an aggregate or for an alias of the same list, but it can
-- for a lambda's parameter. So these reach the overloads through a lambda, and take a quicker way
-- for the common types.

-- A SELECT-list macro takes expressions, so a quoted name in `per` would make one group of all.
CREATE MACRO outlier._is_expression(per) AS
    CASE WHEN regexp_matches(alias(per), '^((list_value|"?row"?)\((.*, )?)?''[^'']*''(,.*\)|\))?$')
         THEN error(concat('per takes an expression here, such as per := hs6 or ',
                           'per := (hs6, origin), not a quoted name: ', alias(per)))
         ELSE true END;

-- The value of an expression, or NULL if that is NaN or a missing code.
CREATE MACRO outlier._present(x, missing) AS
    CASE WHEN outlier._noise(x) > 0 AND isnan(TRY_CAST(x AS DOUBLE)) THEN NULL
         WHEN missing IS NULL THEN x
         ELSE list_transform([x], lambda __outlier_x:
             outlier._unless_code(__outlier_x, outlier._check_codes('missing', missing)))[1] END;

CREATE MACRO outlier._is_plain(x) AS typeof(x) IN ('DOUBLE', 'FLOAT', 'BIGINT', 'INTEGER');

-- The same as a number: see _number.
CREATE MACRO outlier._value(x, missing, name) AS
    CASE WHEN outlier._is_plain(x) THEN TRY_CAST(outlier._present(x, missing) AS DOUBLE)
         ELSE list_transform([outlier._present(x, missing)],
                             lambda __outlier_x: outlier._number(__outlier_x, name))[1] END;

-- The same for a fit, which leaves infinities out too.
CREATE MACRO outlier._finite(x, missing) AS
    CASE WHEN isfinite(outlier._value(x, missing, NULL)) THEN outlier._value(x, missing, NULL) END;

-- The group's most frequent value, or NULL unless it `is_wanted`.
CREATE MACRO outlier._mode(x, per, missing, is_wanted) AS
    mode(CASE WHEN is_wanted AND isinf(outlier._value(x, missing, NULL)) IS NOT true
              THEN outlier._present(x, missing) END
         ORDER BY CASE WHEN is_wanted THEN x END ASC) OVER (PARTITION BY per);

-- x, or in its place the estimate for a number and the mode for a category. DuckDB fails on a
-- window function inside a lambda, so they travel in a struct.
CREATE MACRO outlier._fill(x, per, missing, estimate) AS
    list_transform([{
        'own': CASE WHEN outlier._is_expression(per) THEN outlier._present(x, missing) END,
        'number': estimate,
        'category': outlier._mode(x, per, missing, NOT outlier._is_plain(x)),
        'name': concat(alias(x))
    }], lambda __outlier_x: outlier._by_kind(__outlier_x['own'],
        outlier._or_estimate(__outlier_x['own'], __outlier_x['number'], __outlier_x['name']),
        coalesce(__outlier_x['own'], __outlier_x['category'])))[1];
