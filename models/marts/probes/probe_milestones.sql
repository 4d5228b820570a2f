-- One row per run and property: the steps from which its probe stays past half, and nine tenths,
-- of its gain. That starts at step 0 or, if it was not saved, at chance.
with curves as (
    select * from {{ ref('probe_scores') }}
    inner join {{ ref('stg_checkpoints') }} using (model, step)
    where score is not null
),

ends as (
    select
        model,
        norm,
        property,
        coalesce(min(score) filter (step = 0), arg_max(chance, step)) as start_score,
        arg_max(score, step) as final_score,
        arg_max(score_low, step)
        > coalesce(min(score_high) filter (step = 0), start_score) as has_gained
    from curves
    group by model, norm, property
    having count(*) > 1
),

shares as (
    select
        *,
        (score - start_score) / (final_score - start_score) as share
    from curves
    inner join ends using (model, norm, property)
    where has_gained
),

reached as ({{ wordtrace.steps_reached('shares', 'model, norm, property') }})

select * exclude (has_gained)
from ends
left join reached using (model, norm, property)
order by model, norm, property
