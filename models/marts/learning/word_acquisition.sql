-- One row per run and word: when it was learned. The tokens seen by then are interpolated between
-- the checkpoints on either side.
with fits as (select * from {{ ref('int_surprisal_fits') }}),

stretches as (
    select
        model,
        step,
        tokens_seen,
        (lead(tokens_seen) over later - tokens_seen) / (lead(step) over later - step) as per_step
    from {{ ref('stg_checkpoints') }}
    where tokens_seen is not null
    window later as (partition by model order by step)
),

contexts as (
    select
        model,
        word,
        min(n_contexts) as n_contexts
    from {{ ref('word_surprisal') }}
    group by model, word
)

select
    fits.model,
    fits.word,
    acquired_step,
    tokens_seen + per_step * (acquired_step - step) as acquired_tokens,
    status,
    n_contexts,
    cutoff,
    upper,
    lower,
    midpoint,
    scale
from fits
inner join contexts using (model, word)
asof left join stretches on fits.model = stretches.model and acquired_step > step
order by fits.model, acquired_step, fits.word
