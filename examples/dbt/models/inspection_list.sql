with declarations as (select * from {{ ref('declarations') }})

select *
from outlier.unit_price('declarations', 'value', 'net_mass',
    peers := [['hs6', 'origin'], ['hs6']], entity := 'importer', rate := 'duty_rate')
where is_outlier
order by amount_at_risk desc
