-- One row per checkpoint, naming its own model's final one.
select
    model,
    step,
    'final' as name,
    model as other_model,
    final_step as other_step,
    align
from {{ ref('stg_checkpoints') }}
inner join {{ ref('models') }} using (model)
