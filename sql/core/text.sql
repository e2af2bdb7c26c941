-- Helpers for the macros that write SQL for query().
--
-- `[[columns AND: isfinite({number})]]` in a template repeats its text for each of the call's
-- `columns` (or `per`, `order_by` or `others`), with the separator before the colon between. There,
-- `{word}` is that column's own internal name, __outlier_word_1 for the first; `{#}` is its place,
-- and `{}` its quoted name. All repeats are expanded in one pass at the end, because binding a
-- lambda for each is slow. They do not nest: expand the inner one first, with a call of _render.
--
-- DuckDB binds every branch for every statement, and an argument again at each use. So a long text
-- that is needed twice is named by a lambda, or varied by replace().
--
-- Users' text enters only through `{}`, which is filled in last, and through _literal.

CREATE MACRO outlier._render(call, template) AS list_aggregate(list_transform(
    list_transform(
        string_split(regexp_replace(template, '\{(\w+)\}', '__outlier_\1_{#}', 'g'), ']]'),
        lambda piece: regexp_extract(
            piece, '(?s)^(.*?)(?:\[\[(per|columns|order_by|others)([^:]*):(.*))?$',
            ['text', 'over', 'separator', 'body'])),
    lambda part: concat(part['text'], list_aggregate(list_transform(
        CASE part['over'] WHEN 'per' THEN call['per'] WHEN 'columns' THEN call['columns']
                          WHEN 'order_by' THEN call['order_by'] WHEN 'others'
                              THEN call['others'] END,
        lambda name, place: concat(CASE WHEN place > 1 THEN part['separator'] END, replace(
            replace(part['body'], '{#}', place::VARCHAR),
            '{}', concat('"', replace(name, '"', '""'), '"')))), 'string_agg', ''))),
    'string_agg', '');

-- Text travels as hexadecimal, which neither SQL nor _render can take for syntax.
CREATE MACRO outlier._literal(text) AS concat('decode(unhex(''', hex(text), '''))');

-- One column, where a repeat would not do.
CREATE MACRO outlier._column(name) AS 'COLUMNS(list_value(' || outlier._literal(name) || '))';

-- The text once for each of the project's own names, which takes the place of `@`.
CREATE MACRO outlier._for_each(names, text) AS
    list_aggregate(list_transform(names, lambda name: replace(text, '@', name)), 'string_agg', '');

-- NULL is a key like any other.
CREATE MACRO outlier._same_group(a, b) AS
    $sql$ true [[per: AND ${a}.{key} IS NOT DISTINCT FROM ${b}.{key}]] $sql$;

-- For use inside a repeat: the keys, each before a comma, and their match of `a` with <other>.
CREATE MACRO outlier._keys(call, a) AS list_transform(
    [string_split(outlier._render(call, '[[per: {key},]]|' || outlier._same_group(a, '<other>')),
        '|')],
    lambda parts: {'list': parts[1], 'match': parts[2]})[1];

-- Join each row of `a` to the one row of `b` for its peer group, or to NULLs. An inner join and a
-- cross product are far quicker than LEFT JOIN, and serve where every group is sure to be in `b`.
CREATE MACRO outlier._join_group(call, a, b, is_sure := false) AS $sql$
    ${if len(call['per']) > 0}
        ${if NOT is_sure} LEFT ${end} JOIN ${b} ON ${outlier._same_group(a, b)}
    ${else} CROSS JOIN (SELECT ${b}.* FROM (SELECT 1) LEFT JOIN ${b} ON true) AS ${b} ${end}
$sql$;

CREATE MACRO outlier._all_but_keys(call, relation) AS $sql$
    ${relation}.* ${if len(call['per']) > 0} EXCLUDE ([[per,: {key}]]) ${end}
$sql$;
