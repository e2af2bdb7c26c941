{# Fails with each flagged row if they are more than `max_rate` of the judged rows. #}
{% test max_outlier_rate(model, column_name=none, max_rate=0.01, method='detect', min_judged_share=0.5) %}
    {{ outlier_db.judged(model, method, column_name, kwargs) }}
    select * from outlier_db_judged
    where is_outlier and (
        select avg(is_outlier::integer) > {{ outlier_db.literal(max_rate) }}::double from outlier_db_judged
    )
    union all by name
    {{ outlier_db.too_few_judged('count(is_outlier)', 'count(*)', min_judged_share, 'outlier_reason') }}
{% endtest %}
