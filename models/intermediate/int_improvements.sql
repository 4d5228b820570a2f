-- One row per curve of `baseline_distance` with a fixed baseline: what it gains from its start to
-- its end. It starts at step 0 or, if that was not saved, at chance.
{{ config(materialized='table') }}

with similarities as (select * from {{ ref('int_similarities') }}),

ratings as (select * from {{ ref('int_ratings') }}),

models as (select * from {{ ref('models') }}),

-- The reference at the same step is a moving target, so nothing improves towards it.
ends as (
    select
        model,
        benchmark,
        baseline,
        metric,
        baseline_model,
        min(step) as first_step,
        max(step) as last_step,
        arg_min(distance, step) as first_distance,
        arg_max(distance, step) as final_distance,
        arg_max(distance_low, step) as final_low,
        arg_max(distance_high, step) as final_high
    from {{ ref('baseline_distance') }}
    where baseline <> 'reference_same_step' and distance is not null
    group by all
    having count(*) > 1
),

needed (model, step) as (
    select model, unnest([first_step, last_step]) from ends
    union
    select model, final_step from models
),

lists as (
    select
        model,
        step,
        benchmark,
        metric,
        list(similarity order by pair_id) as scores
    from similarities
    semi join needed using (model, step)
    group by all
),

baseline_lists as (
    select
        model as baseline_model,
        benchmark,
        metric,
        scores
    from lists
    inner join models using (model)
    where step = final_step
),

paired as (
    select
        ends.*,
        distance_difference(
            first_list.scores, last_list.scores, coalesce(baseline_lists.scores, ratings)
        ) as gain
    from ends
    inner join lists as first_list using (model, benchmark, metric)
    inner join lists as last_list using (model, benchmark, metric)
    left join baseline_lists using (baseline_model, benchmark, metric)
    left join ratings using (benchmark)
    where first_list.step = first_step and last_list.step = last_step
)

select
    model,
    benchmark,
    baseline,
    metric,
    first_distance,
    final_distance,
    if(first_step = 0, first_distance, 0.5) as start_distance,
    if(first_step = 0, gain.difference, 0.5 - final_distance) as improvement,
    if(first_step = 0, gain.difference_low, 0.5 - final_high) as improvement_low,
    if(first_step = 0, gain.difference_high, 0.5 - final_low) as improvement_high
from paired
