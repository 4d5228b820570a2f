-- One row per checkpoint, metric and pair that all models have in common.
with similarities as (
    {% for metric in wordtrace.all_metrics() if metric.model == 'pair_similarity' %}
        select
            model,
            step,
            benchmark,
            pair_id,
            '{{ metric.name }}' as metric,
            {{ metric.column }} as similarity
        from {{ ref('pair_similarity') }}
        union all
    {% endfor %}
    select * from {{ ref('own_metric_similarity') }}
),

common_pairs as (
    select * from {{ ref('pair_coverage') }}
    where is_common
)

select * from similarities
semi join common_pairs using (benchmark, pair_id)
