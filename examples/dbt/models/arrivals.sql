{{ config(materialized='incremental') }}

-- A new row needs only the 90 days before it, so those are all that is read again.
with recent as (
    select * from {{ ref('declarations') }}
    {% if is_incremental() %}
    where date > (select max(date) from {{ this }}) - interval 90 days
    {% endif %}
)

select *
from outlier.stream('recent', 'unit_price', time := 'date', per := 'hs6', span := '90 days')
{% if is_incremental() %}
where date > (select max(date) from {{ this }})
{% endif %}
