-- One row per checkpoint. A batch's checkpoints have about two million similarities between them.
with per_checkpoint as (
    select count(*) * {{ wordtrace.all_metrics() | length }} as n_similarities
    from {{ ref('pair_coverage') }}
    where is_common
)

select
    model,
    step,
    (row_number() over (order by model, step) - 1) * n_similarities // 2100000 as batch
from {{ ref('stg_checkpoints') }}
cross join per_checkpoint
