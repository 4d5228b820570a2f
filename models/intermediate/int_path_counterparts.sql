-- One row per step of a run and each step that its words' movement is measured from: the `final`
-- one, the `previous` one on its path and, at the path's end, the `first`.
with undecided as (
    select * from {{ ref('rotations') }}
    where status = 'undecided'
),

runs as (
    select * from {{ ref('int_final_counterparts') }}
    anti join undecided using (model, step)
    qualify count(*) over (partition by model) > 1
),

shared_steps as (
    select step
    from runs
    group by step
    having count(*) = (select count(distinct model) from runs)
),

-- Paths are measured on the steps that all runs share. A path needs three to bend.
path_steps as (
    select
        model,
        step,
        lag(step) over run as previous_step,
        first(step) over run as first_step,
        lead(step) over run is null as is_last
    from runs
    where step in (select step from shared_steps) or (select count(*) from shared_steps) < 3
    window run as (partition by model order by step)
),

counterparts (model, step, name, other_model, other_step) as (
    select model, step, 'final', model, other_step
    from runs
    union all
    select model, step, 'previous', model, previous_step
    from path_steps
    where previous_step is not null
    union all
    select model, step, 'first', model, first_step
    from path_steps
    where is_last
)

select * from counterparts
