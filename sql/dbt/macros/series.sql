{# Fails with each flagged point or period: of a metric, or with no column of the volume of records.
   `recent` limits that to the last so many times, so that an old incident stops failing. #}
{% test series(model, time, column_name=none, recent=none, min_judged_share=0.5) %}
    {{ outlier_db.judged(model, 'series', column_name, dict(kwargs, time=time)) }}
    select * from outlier_db_judged
    where is_outlier
    {% if recent is not none %}
        and {{ outlier_db.identifier(time) }} in (
            select distinct {{ outlier_db.identifier(time) }} from outlier_db_judged
            where is_outlier is not null
            order by 1 desc limit {{ outlier_db.literal(recent) }}
        )
    {% endif %}
    union all by name
    {{ outlier_db.too_few_judged('count(is_outlier)', 'count(*)', min_judged_share, 'outlier_reason') }}
{% endtest %}
