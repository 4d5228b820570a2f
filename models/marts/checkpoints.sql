select
    model,
    step,
    status,
    reason,
    commit,
    tokens_seen,
    coalesce(label, step::varchar) as label
from {{ source('store', 'checkpoints') }}
