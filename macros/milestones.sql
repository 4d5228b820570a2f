{#- The steps from which each curve stays past 50% and 90% of its gain. `shares` is a CTE with the
    curve's `key` columns, `step`, `tokens_seen`, and the `share` of the gain at that step. -#}
{% macro steps_reached(shares, key) %}
    select
        {{ key }},
        min(step) filter (held >= 0.5) as step_50,
        arg_min_null(tokens_seen, step) filter (held >= 0.5) as tokens_50,
        min(step) filter (held >= 0.9) as step_90,
        arg_min_null(tokens_seen, step) filter (held >= 0.9) as tokens_90,
        step_50 = min(step) as step_50_or_earlier,
        step_90 = min(step) as step_90_or_earlier
    from (
        select *, min(share) over (partition by {{ key }} order by step desc) + 1e-12 as held
        from {{ shares }}
    )
    group by {{ key }}
{% endmacro %}
