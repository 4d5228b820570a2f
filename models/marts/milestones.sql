-- One row per curve of `baseline_distance` with a fixed baseline: the steps from which it stays
-- past half, and nine tenths, of its improvement.
with distances as (select * from {{ ref('baseline_distance') }}),

improvements as (select * from {{ ref('int_improvements') }}),

checkpoints as (select * from {{ ref('stg_checkpoints') }}),

shares as (
    select
        *,
        (start_distance - distance) / (start_distance - final_distance) as share
    from distances
    inner join improvements using (model, benchmark, baseline, metric)
    inner join checkpoints using (model, step)
    where improvement_low > 0 and start_distance > final_distance and distance is not null
),

reached as ({{ wordtrace.steps_reached('shares', 'model, benchmark, baseline, metric') }})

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
    step_50_or_earlier,
    step_90_or_earlier
from improvements
left join reached using (model, benchmark, baseline, metric)
order by model, benchmark, baseline, metric
