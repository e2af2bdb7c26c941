{{ config(materialized='ephemeral') }}

select * from {{ ref('declarations') }}
where declaration not in ('D00137', 'D00402', 'D00655', 'D00871', 'D01093')
