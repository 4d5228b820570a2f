-- One row per checkpoint and baseline that has vectors, naming the checkpoint behind it.
with models as (select * from {{ ref('models') }}),

settings as (select * from {{ source('store', 'settings') }}),

checkpoints as (
    select * from {{ ref('stg_checkpoints') }}
    inner join models using (model)
),

runs as (
    select * from checkpoints
    where n_steps > 1
),

fixed_baselines as (
    select
        model as name,
        model,
        final_step
    from models
    cross join settings
    where is_static or list_contains(baselines, model)
    union all
    select
        'reference_final' as name,
        model,
        final_step
    from models
    where is_reference
),

counterparts (model, step, name, other_model, other_step) as (
    select own.model, step, name, other.model, other.final_step
    from checkpoints as own
    cross join fixed_baselines as other
    union all
    select model, step, 'own_final', model, final_step
    from runs
    union all
    select own.model, step, 'reference_same_step', other.model, step
    from runs as own
    inner join runs as other using (step)
    where other.is_reference
)

select * from counterparts
