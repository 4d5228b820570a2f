-- One row per curve of `baseline_distance` with a fixed baseline: the steps from which it stays
-- past half, and nine tenths, of its improvement.
with distances as (select * from {{ ref('baseline_distance') }}),

improvements as (select * from {{ ref('int_improvements') }}),

checkpoints as (select * from {{ ref('stg_checkpoints') }}),

-- The least share of the improvement that the curve has at this step or any later one.
held as (
    select
        model,
        benchmark,
        baseline,
        metric,
        step,
        tokens_seen,
        min((start_distance - distance) / (start_distance - final_distance)) over (
            partition by model, benchmark, baseline, metric order by step desc
        ) + 1e-12 as share
    from distances
    inner join improvements using (model, benchmark, baseline, metric)
    inner join checkpoints using (model, step)
    where improvement_low > 0 and start_distance > final_distance and distance is not null
),

reached as (
    select
        model,
        benchmark,
        baseline,
        metric,
        min(step) filter (share >= 0.5) as step_50,
        arg_min_null(tokens_seen, step) filter (share >= 0.5) as tokens_50,
        min(step) filter (share >= 0.9) as step_90,
        arg_min_null(tokens_seen, step) filter (share >= 0.9) as tokens_90
    from held
    group by all
)

select
    model,
    benchmark,
    baseline,
    metric,
    first_distance,
    final_distance,
    improvement,
    improvement_low,
    improvement_high,
    step_50,
    tokens_50,
    step_90,
    tokens_90,
    start_distance,
    step_50 = first_step as step_50_or_earlier,
    step_90 = first_step as step_90_or_earlier
from improvements
left join reached using (model, benchmark, baseline, metric)
order by model, benchmark, baseline, metric
