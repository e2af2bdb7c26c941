select * from '../declarations.csv' where date <= date '{{ var("today", "2026-12-31") }}'
