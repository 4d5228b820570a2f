-- The usable checkpoints. Missing and suspect ones stop here.
with checkpoints as (select * from {{ source('store', 'checkpoints') }})

select
    model,
    step,
    tokens_seen,
    coalesce(label, step::varchar) as label
from checkpoints
where status = 'ok'
