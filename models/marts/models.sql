with listed as (select * from {{ source('store', 'models') }}),

settings as (select * from {{ source('store', 'settings') }}),

steps as (
    select
        model,
        count(*) as n_steps,
        max(step) as final_step,
        arg_max(label, step) as final_label
    from {{ ref('stg_checkpoints') }}
    group by model
),

widest as (
    select arg_max(model, (width, position)) as model
    from listed
    where not is_static
)

select
    listed.model,
    listed.is_static,
    listed.source,
    listed.entry,
    listed.layer,
    listed.model_group,
    listed.width,
    steps.n_steps,
    steps.final_step,
    listed.notes,
    coalesce(listed.model = coalesce(settings.reference, widest.model), false) as is_reference,
    row_number() over (order by listed.is_static, listed.width, listed.position) as size_rank,
    steps.final_label,
    listed.step_unit,
    listed.align
from listed
inner join steps using (model)
cross join settings
cross join widest
order by size_rank
