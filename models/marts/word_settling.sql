-- One row per run and word: the step from which its cosine with its final vector stays past 90% of
-- the way from its start to 1. It starts at step 0 or, if that was not saved, at 0.
with trajectories as (select * from {{ ref('word_trajectory') }}),

checkpoints as (select * from {{ ref('stg_checkpoints') }}),

starts as (
    select
        model,
        word,
        arg_min(cosine_to_final, step) as first_cosine,
        min(step) filter (cosine_to_final is not null) as first_step,
        if(first_step = 0, first_cosine, 0) as start_cosine
    from trajectories
    group by model, word
),

unsettled as (
    select
        model,
        word,
        max(step) as last_unsettled_step
    from trajectories
    inner join starts using (model, word)
    where 1 - cosine_to_final > 0.1 * (1 - start_cosine)
    group by all
),

settled as (
    select
        model,
        word,
        min(step) as step
    from trajectories
    inner join starts using (model, word)
    left join unsettled using (model, word)
    where
        cosine_to_final is not null
        and start_cosine < 1
        and step > coalesce(last_unsettled_step, -1)
    group by all
)

select
    model,
    word,
    first_cosine,
    step as settled_step,
    tokens_seen as settled_tokens,
    step = first_step as settled_or_earlier
from starts
left join settled using (model, word)
left join checkpoints using (model, step)
order by model, word
