# wordtrace's models. This folder is the demo study, and every other study imports them.
name: wordtrace
config-version: 2
profile: wordtrace

macro-paths: [macros, .wordtrace/macros]
test-paths: []
clean-targets: [target]

flags:
  send_anonymous_usage_stats: false

on-run-start: "{{ wordtrace.announce() }}"
on-run-end: "{{ wordtrace.publish(results) }}"

models:
  wordtrace:
    +materialized: table
    staging:
      +materialized: view
    intermediate:
      +materialized: view
