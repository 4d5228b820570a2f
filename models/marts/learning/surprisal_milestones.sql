-- One row per run: the steps from which its mean surprisal stays past half, and nine tenths, of
-- its fall. That starts at step 0 or, if it was not saved, at chance.
with words as (select * from {{ ref('int_steady_surprisal') }}),

curves as (
    select * from {{ ref('mean_surprisal') }}
    inner join {{ ref('stg_checkpoints') }} using (model, step)
),

word_ends as (
    select
        model,
        coalesce(min(surprisal) filter (step = 0), arg_min(chance, step)) as at_start,
        arg_max(surprisal, step) as at_end
    from words
    group by model, word
    having count(*) > 1
),

ends as (
    select
        model,
        count(*)::integer as n_words,
        avg(at_start) as start_surprisal,
        avg(at_end) as final_surprisal,
        avg(at_start - at_end)
        > 1.96 * coalesce(stddev_samp(at_start - at_end), 0) / sqrt(n_words) as has_fallen
    from word_ends
    group by model
),

shares as (
    select
        *,
        (start_surprisal - surprisal) / (start_surprisal - final_surprisal) as share
    from curves
    inner join ends using (model)
    where has_fallen
),

reached as ({{ wordtrace.steps_reached('shares', 'model') }})

select * exclude (has_fallen)
from ends
left join reached using (model)
order by model
