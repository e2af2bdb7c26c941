name: customs
version: 1.0.0
profile: customs
flags:
  send_anonymous_usage_stats: false
models:
  customs:
    +materialized: table
