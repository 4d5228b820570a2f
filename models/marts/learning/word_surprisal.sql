-- One row per checkpoint and tracked word that has a context in the text.
with scored as (select * from {{ source('store', 'surprisal') }}),

words as (select * from {{ source('store', 'words') }})

select
    model,
    step,
    word,
    surprisal::double as surprisal,
    n_contexts::integer as n_contexts,
    chance::double as chance
from scored
semi join words using (word)
where n_contexts > 0 and isfinite(surprisal)
