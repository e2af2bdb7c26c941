{# Fails with each group whose digits do not conform to Benford's law. #}
{% test benford(model, column_name=none, min_judged_share=0.5) %}
    {{ outlier_db.judged(model, 'benford', column_name, kwargs) }}
    select * from outlier_db_judged where verdict = 'nonconforming'
    union all by name
    {{ outlier_db.too_few_judged(
        "sum(n) filter (verdict <> 'too few')", 'sum(n + left_out)', min_judged_share, 'verdict') }}
{% endtest %}
