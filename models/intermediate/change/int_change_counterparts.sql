-- One row per run's final checkpoint and what it is held against: the run's `first` step and,
-- where its group has several seeds, the next `seed`'s final step.
with models as (select * from {{ ref('models') }}),

first_steps as (
    select
        model,
        min(step) as first_step
    from {{ ref('stg_checkpoints') }}
    group by model
    having count(*) > 1
),

next_seeds as (
    select
        model,
        final_step,
        coalesce(lead(model) over seeds, first(model) over seeds) as other_model,
        coalesce(lead(final_step) over seeds, first(final_step) over seeds) as other_step
    from models
    where model_group is not null
    window seeds as (partition by model_group order by size_rank)
),

counterparts (model, step, name, other_model, other_step) as (
    select model, final_step, 'first', model, first_step
    from models
    inner join first_steps using (model)
    union all
    select model, final_step, 'seed', other_model, other_step
    from next_seeds
    semi join first_steps using (model)
    where other_model <> model
)

select * from counterparts
