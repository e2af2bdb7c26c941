{# Fails with each flagged row. Any other argument is an option of the method. #}
{% test no_outliers(model, column_name=none, method='detect', min_judged_share=0.5) %}
    {{ outlier_db.judged(model, method, column_name, kwargs) }}
    select * from outlier_db_judged where is_outlier
    union all by name
    {{ outlier_db.too_few_judged('count(is_outlier)', 'count(*)', min_judged_share, 'outlier_reason') }}
{% endtest %}
